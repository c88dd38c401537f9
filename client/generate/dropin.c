/*
 * The BLAS symbols. Each is a comparison and a jump to the host's function. For all other calls,
 * the symbols of one routine and convention share a function that fills in a struct visit.
 */
#include "client/generate/generate.h"

#include "protocol/util.h"

static const struct naming {
    enum convention convention;
    int bits;
    const char *prefix, *suffix;
} namings[] = {
    { FORTRAN, 32, "", "_" },
    { CBLAS, 32, "cblas_", "" },
    /* The rest are for the preload library alone: 64-bit OpenBLAS, and pip's wheels. */
    { FORTRAN, 64, "", "_64_" },
    { CBLAS, 64, "cblas_", "64_" },
    { FORTRAN, 32, "scipy_", "_" },
    { CBLAS, 32, "scipy_cblas_", "" },
    { FORTRAN, 64, "scipy_", "_64_" },
    { CBLAS, 64, "scipy_cblas_", "64_" },
};

/* The first few cover every convention and width. */
enum { SYSTEM_NAMINGS = 2, DISTINCT_NAMINGS = 4 };

static bool returns_value(const struct signature *s)
{
    return signature_result(s) && !signature_has(s, P_RESULT);
}

static const char *return_type(const struct signature *s)
{
    if (routine_finds_index(s->routine))
        return s->convention == CBLAS ? "size_t" : s->integer;
    return returns_value(s) ? signature_result(s) : "void";
}

static void print_visitor_name(const struct signature *s)
{
    printf("visit_%s_%s_%s", s->convention == CBLAS ? "cblas" : "fortran", s->integer, s->name);
}

/* Fortran's hidden lengths are never read, but a host that is written in Fortran may want them. */
static void print_host_call(const struct signature *s, const char *entry, bool lengths)
{
    int count = 0;

    FOR_EACH_IN(p, s) {
        count += lengths && s->convention == FORTRAN && param_is_choice(*p) && *p != P_LAYOUT;
    }
    printf("((%s (*)(", return_type(s));
    print_parameters(s);
    for (int i = 0; i < count; i++)
        printf(", size_t");
    printf("))%shost)(", entry);
    print_arguments(s);
    for (int i = 0; i < count; i++)
        printf(", 1");
    printf(")");
}

static void print_either(const struct signature *s, enum param choice, const char *value,
                         enum param then, enum param otherwise)
{
    printf("(");
    print_integer(s, choice);
    printf(" == %s ? ", value);
    print_integer(s, then);
    printf(" : ");
    print_integer(s, otherwise);
    printf(")");
}

static void print_dim(const struct signature *s, enum dim dim)
{
    if (dim == DIM_SIDE)
        print_either(s, P_SIDE, "BLASD_LEFT", P_M, P_N);
    else if (dim == DIM_OP_OUT)
        print_either(s, P_TRANS, "BLASD_NO_TRANS", P_M, P_N);
    else if (dim == DIM_OP_IN)
        print_either(s, P_TRANS, "BLASD_NO_TRANS", P_N, P_M);
    else
        print_integer(s, dim == DIM_M ? P_M : dim == DIM_N ? P_N : P_K);
}

/* The size of the iteration space. If it wraps round, the host gets the call, which is safe. */
static void print_size(const struct signature *s)
{
    const struct operand_spec *a = &s->routine->operands[OPERAND_A];

    printf("(uint64_t)");
    if (s->routine->level != 2) {
        print_integer(s, P_N);
        if (s->routine->level == 1)
            return;
        printf(" * (uint64_t)");
    }
    print_integer(s, signature_has(s, P_M) ? P_M : P_N);
    printf(" * (uint64_t)");
    print_dim(s, s->routine->level == 2 ? DIM_N : a->cols);
}

static void print_visitor(const struct signature *s)
{
    printf("\nstatic PLAIN __attribute__((noinline)) %s ", return_type(s));
    print_visitor_name(s);
    printf("(");
    print_parameters(s);
    printf(", struct entry *entry, const void *caller)\n{\n");
    if (returns_value(s))
        printf("    %s result = 0;\n", signature_result(s));
    printf("    struct visit visit = { .entry = entry, .caller = caller, .size = ");
    print_size(s);
    printf(", .call = ");
    print_call(s);
    printf(", .operands = ");
    print_operands(s);
    printf(" };\n\n");
    FOR_EACH_IN(p, s) {
        if (!param_is_integer(*p) && !param_is_operand(*p) && signature_by_address(s, *p))
            printf("    call_load(&visit.call, %d, %s);\n", *p, param_names[*p]);
    }
    printf("    if (visit_begin(&visit)) {\n        %s", returns_value(s) ? "result = " : "");
    print_host_call(s, "entry->", true);
    printf(";\n        visit_end(&visit);\n    }");
    if (routine_finds_index(s->routine))
        printf(" else {\n        result += %s;\n    }",
               s->convention == CBLAS ? "result < 0" : "1");
    printf("\n%s}\n", returns_value(s) ? "    return result;\n" : "");
}

static void print_least_ld(const struct signature *s, const struct operand_spec *spec)
{
    if (spec->storage == STORAGE_BAND) {
        printf("1 + (int64_t)");
        print_integer(s, spec->form == FORM_GENERAL ? P_KL : P_K);
        if (spec->form == FORM_GENERAL) {
            printf(" + ");
            print_integer(s, P_KU);
        }
        return;
    }
    printf("stored_rows(");
    print_integer(s, P_LAYOUT);
    printf(", ");
    if (spec->op)
        print_integer(s, spec->op);
    else
        printf("BLASD_NO_TRANS");
    printf(", ");
    print_dim(s, spec->rows);
    printf(", ");
    print_dim(s, spec->cols);
    printf(")");
}

/* A test that only valid calls pass. The rest get the real checks, which cost far more. */
static void print_plainly_valid(const struct signature *s)
{
    const enum form result = s->routine->operands[OPERAND_C].form;

    FOR_EACH_IN(p, s) {
        const bool transpose = *p == P_TRANS || *p == P_TRANSA || *p == P_TRANSB;

        if (!param_is_integer(*p))
            continue;
        printf(" && ");
        if (param_is_choice(*p)) {
            printf("is_%s(", transpose ? "transpose" : param_names[*p]);
            print_integer(s, *p);
            printf(")");
            if (!transpose || !precision_is_complex(s->precision) ||
                (result != FORM_SYMMETRIC && result != FORM_HERMITIAN))
                continue;
            printf(" && ");
        }
        print_integer(s, *p);
        if (transpose) {
            printf(" != %s", result == FORM_HERMITIAN ? "BLASD_TRANS" : "BLASD_CONJ_TRANS");
        } else if (*p >= P_INCX) {
            printf(" != 0");
        } else if (*p >= P_LDA) {
            printf(" >= ");
            print_least_ld(s, &s->routine->operands[*p - P_LDA]);
        } else {
            printf(" >= 0");
        }
    }
}

static void print_symbol(const struct signature *s, size_t naming, const char *ending,
                         bool system_blas)
{
    const char *give = returns_value(s) ? "return " : "";
    char symbol[64];

    snprintf(symbol, sizeof symbol, "%s%s%s%s", namings[naming].prefix, s->name, ending,
             namings[naming].suffix);
    printf("\nPLAIN %s %s(", return_type(s), symbol);
    print_parameters(s);
    printf(")\n{\n    static struct entry entry = { .name = \"%s\", .family = &families[%zu] };\n",
           symbol, naming);
    printf("\n    if (entry_passes(&entry, ");
    print_size(s);
    printf(")");
    /* The preload library leaves errors to the host, and level 1 has none. */
    if (system_blas && s->routine->level > 1)
        print_plainly_valid(s);
    printf(")\n        %s", give);
    print_host_call(s, "entry.", false);
    printf(";\n    else\n        %s", give);
    print_visitor_name(s);
    printf("(");
    print_arguments(s);
    printf(", &entry, __builtin_return_address(0));\n}\n");
}

/* The reference CBLAS calls a Fortran function through a subroutine, and exports those too. */
static void print_subroutine(const struct signature *s)
{
    printf("\nvoid %ssub_(", s->name);
    print_parameters(s);
    printf(", %s *result)\n{\n    *result = %s_(", return_type(s), s->name);
    print_arguments(s);
    printf(");\n}\n");
}

void generate_dropin(bool system_blas)
{
    const size_t count = system_blas ? SYSTEM_NAMINGS : COUNT(namings);

    printf("#include \"client/dropin/arguments.h\"\n#include \"client/dropin/visit.h\"\n\n");
    /* Instrumenting a thousand wrappers would take the compiler longer than all the rest. */
    printf("#define PLAIN __attribute__((no_sanitize(\"address\", \"undefined\")))\n\n");
    printf("static struct family families[] = {\n");
    for (size_t i = 0; i < count; i++)
        printf("    { .cblas = %d, .wide = %d, .prefix = \"%s\", .suffix = \"%s\" },\n",
               namings[i].convention == CBLAS, namings[i].bits == 64, namings[i].prefix,
               namings[i].suffix);
    printf("};\n");
    for (size_t i = 0; i < count; i++) {
        struct signature s = {
            .convention = namings[i].convention,
            .integer = namings[i].bits == 64 ? "int64_t" : "int",
        };

        while (signature_next(&s)) {
            if (i < DISTINCT_NAMINGS)
                print_visitor(&s);
            print_symbol(&s, i, signature_has(&s, P_RESULT) ? "_sub" : "", system_blas);
            if (s.op == OP_GEMMT) /* the reference BLAS took it in under another name */
                print_symbol(&s, i, "r", system_blas);
            if (system_blas && s.convention == FORTRAN && signature_result(&s))
                print_subroutine(&s);
        }
    }
}
