/*
 * The drop-in's table of symbols, the stubs that libblas.so.3 exports, and the size checks. A
 * size_check is a small function that reads a call's sizes from the caller's registers, and jumps
 * straight to the host BLAS if the call is too small to offload.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "client/dropin/passing.h"
#include "client/generate/generate.h"

enum { MOST_WORDS_IN_REGISTERS = 8 };

struct row {
    char stem[48];
    struct signature s;
    bool cblas, grouped;
};

/* Each routine in two conventions, and under at most two names. */
static struct row rows[OP_COUNT * PREC_COUNT * 4];
static size_t count;

static void add_row(const struct signature *s, bool cblas, const char *name, const char *ending,
                    bool grouped)
{
    struct row *row = &rows[count++];

    *row = (struct row){ .s = *s, .cblas = cblas, .grouped = grouped };
    snprintf(row->stem, sizeof row->stem, "%s%s%s", cblas ? "cblas_" : "", name, ending);
}

static int compare_rows(const void *left, const void *right)
{
    return strcmp(((const struct row *)left)->stem, ((const struct row *)right)->stem);
}

static bool is_standard_blas(const struct signature *s)
{
    return routine_is_standard(s->routine, s->precision);
}

static void list_rows(void)
{
    for (int cblas = 0; cblas < 2; cblas++)
        for (struct signature s = { 0 }; signature_next(&s);) {
            const bool sub = cblas && has_complex_result(s.routine, s.precision);

            if (s.op == OP_GEMM_STRIDED_BATCHED && s.precision != PREC_H) { /* under MKL's names */
                add_row(&s, cblas, precision_name(s.precision), "gemm_batch_strided", false);
                add_row(&s, cblas, precision_name(s.precision), "gemm_batch", true);
            }
            if (is_lapack(s.op) && !cblas)
                add_row(&s, cblas, s.name, "", false);
            if (!is_standard_blas(&s))
                continue;
            add_row(&s, cblas, s.name, sub ? "_sub" : "", false);
            if (s.op == OP_GEMMT) /* the reference BLAS took it in under another name */
                add_row(&s, cblas, s.name, "r", false);
        }
    qsort(rows, count, sizeof *rows, compare_rows);
}

static enum passing passing_in(const struct row *row, enum param p)
{
    return param_passing(row->s.routine, row->s.precision, row->cblas, p);
}

/*
 * What a size check takes and passes on: the routine's words, any later ones that may be in
 * registers, and eight floating-point registers.
 */
static void print_registers(const struct row *row, bool typed)
{
    int words = 0, later = closing_words(row->s.op, row->s.precision);

    FOR_EACH_IN(p, &row->s) {
        if (passing_in(row, *p) != BY_VALUE && passing_in(row, *p) != BY_ADDRESS)
            continue;
        printf("%s%s_word, ", typed ? "union word " : "", param_name(*p));
        words++;
        later += !row->cblas && param_is(*p, KIND_CHOICE); /* the string's length */
    }
    for (int i = words; i < words + later && i < MOST_WORDS_IN_REGISTERS; i++)
        printf("%sword%d, ", typed ? "union word " : "", i);
    for (int i = 0; i < 8; i++)
        printf("%sreal%d%s", typed ? "double " : "", i, i < 7 ? ", " : "");
}

static void print_value(const struct row *row, enum param p)
{
    if (param_is(p, KIND_CHOICE))
        printf("choice_value(%d, %s_word, %d)", p, param_name(p), row->cblas);
    else
        printf("(uint64_t)size_value(%s_word, %d, binding->wide)", param_name(p), row->cblas);
}

/* An expression for what call_dim gives. */
static void print_dim(const struct row *row, const struct dim_spec *dim)
{
    if (!dim->size)
        errx(EXIT_FAILURE, "%s has a loop whose length a size check cannot compute", row->stem);
    printf("(");
    if (dim->choice) {
        print_value(row, dim->choice);
        printf(" != %d ? ", dim->value);
        print_value(row, dim->otherwise);
        printf(" : ");
    }
    print_value(row, dim->size);
    printf(")");
}

/* An expression for what call_size gives. */
static void print_size(const struct row *row)
{
    const struct routine *r = row->s.routine;

    for (int i = 0; i < routine_loop_count(r); i++) {
        printf("%s", i ? " * " : "");
        print_dim(row, &dim_specs[r->loops[i]]);
    }
}

/* If the size wraps round, the host gets the call, which is safe. */
static void print_size_check(const struct row *row)
{
    printf("\nstatic PLAIN void size_check_%s(", row->stem);
    print_registers(row, true);
    printf(")\n{\n    const struct binding *binding = (union real){ real7 }.pointer;\n");
    printf("    void *next = ");
    print_size(row);
    printf(" < settings_threshold() ? binding->function : (void *)back_to_trampoline;\n");
    printf("\n    ((__typeof__(size_check_%s) *)next)(", row->stem);
    print_registers(row, false);
    printf(");\n}\n");
}

static bool has_size_check(const struct row *row)
{
    return (is_standard_blas(&row->s) || is_lapack(row->s.op)) &&
           !routine_is_one_loop(row->s.routine);
}

void generate_symbols(void)
{
    list_rows();
    printf("#include \"client/dropin/binding.h\"\n#include \"client/dropin/settings.h\"\n"
           "#include \"client/dropin/values.h\"\n\n");
    /* A size check must end in a jump, to leave the stack as it found it. */
    printf("#ifndef __clang__\n#pragma GCC optimize(\"O2\")\n#endif\n");
    /*
     * Instrumenting hundreds of these would take the compiler longer than all the rest. And
     * ThreadSanitizer does not see the stub's load, which orders their reading of the binding.
     */
    printf("#define PLAIN __attribute__((no_sanitize(\"address\", \"thread\", \"undefined\")))\n");
    for (const struct row *row = rows; row < rows + count; row++)
        if (has_size_check(row))
            print_size_check(row);
    printf("\nconst struct symbol symbols[] = {\n");
    for (const struct row *row = rows; row < rows + count; row++)
        printf("    { \"%s\", %d, %d, %d, %d, %s%s },\n", row->stem, row->s.op, row->s.precision,
               row->cblas, row->grouped, has_size_check(row) ? "size_check_" : "NULL",
               has_size_check(row) ? row->stem : "");
    printf("};\n\nconst size_t symbol_count = %zu;\n", count);
}

void generate_stubs(void)
{
    list_rows();
    printf("#include \"client/dropin/stub.inc\"\n\n");
    printf("    .hidden stub_pool\n    function stub_pool\n");
    for (size_t i = 0; i < count; i++)
        if (is_standard_blas(&rows[i].s))
            printf("    exported_stub %s%s, %zu\n", rows[i].stem, rows[i].cblas ? "" : "_", i);
        else
            printf("    unnamed_stub %zu\n", i);
}
