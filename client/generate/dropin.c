/* The drop-in's table of symbols with their screens, and the stubs that libblas.so.3 exports. */
#include <stdlib.h>
#include <string.h>

#include "client/dropin/passing.h"
#include "client/generate/generate.h"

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

static void list_rows(void)
{
    for (int cblas = 0; cblas < 2; cblas++)
        for (struct signature s = { 0 }; signature_next(&s);) {
            const bool sub = cblas && has_complex_result(s.routine, s.precision);

            if (s.op == OP_GEMM_STRIDED_BATCHED && s.precision != PREC_H) { /* under MKL's names */
                add_row(&s, cblas, precision_name(s.precision), "gemm_batch_strided", false);
                add_row(&s, cblas, precision_name(s.precision), "gemm_batch", true);
            }
            if (!routine_is_standard(s.routine, s.precision))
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

/* What a screen takes and passes on: the routine's words, and eight floating-point registers. */
static void print_registers(const struct row *row, bool typed)
{
    FOR_EACH_IN(p, &row->s) {
        if (passing_in(row, *p) == BY_VALUE || passing_in(row, *p) == BY_ADDRESS)
            printf("%s%s_word, ", typed ? "union word " : "", param_names[*p]);
    }
    for (int i = 0; i < 8; i++)
        printf("%sreal%d%s", typed ? "double " : "", i, i < 7 ? ", " : "");
}

static void print_value(const struct row *row, enum param p)
{
    printf("(uint64_t)value_of(%d, %s_word, %d, binding->wide)", p, param_names[p], row->cblas);
}

/* m n k, or m n in level 2. */
static void print_size(const struct row *row)
{
    const struct routine *r = row->s.routine;

    print_value(row, routine_position(r, P_M) ? P_M : P_N);
    printf(" * ");
    print_value(row, P_N);
    if (r->level == 2)
        return;
    printf(" * (");
    if (routine_position(r, P_SIDE)) {
        print_value(row, P_SIDE);
        printf(" == BLASD_LEFT ? ");
        print_value(row, P_M);
        printf(" : ");
    }
    print_value(row, routine_position(r, P_SIDE) ? P_N : P_K);
    printf(")");
}

/* If the size wraps round, the host gets the call, which is safe. */
static void print_screen(const struct row *row)
{
    printf("\nstatic PLAIN void screen_%s(", row->stem);
    print_registers(row, true);
    printf(")\n{\n    const struct binding *binding = (union real){ real7 }.pointer;\n");
    printf("    void *next = ");
    print_size(row);
    printf(" < settings_threshold() ? binding->function : (void *)back_to_trampoline;\n");
    printf("\n    ((__typeof__(screen_%s) *)next)(", row->stem);
    print_registers(row, false);
    printf(");\n}\n");
}

static bool is_standard(const struct row *row)
{
    return routine_is_standard(row->s.routine, row->s.precision);
}

static bool has_screen(const struct row *row)
{
    return is_standard(row) && row->s.routine->level > 1;
}

void generate_symbols(void)
{
    list_rows();
    printf("#include \"client/dropin/binding.h\"\n#include \"client/dropin/settings.h\"\n"
           "#include \"client/dropin/values.h\"\n\n");
    /* A screen must end in a jump, to leave the stack as it found it. */
    printf("#ifndef __clang__\n#pragma GCC optimize(\"O2\")\n#endif\n");
    /*
     * Instrumenting hundreds of these would take the compiler longer than all the rest. And
     * ThreadSanitizer does not see the stub's load, which orders their reading of the binding.
     */
    printf("#define PLAIN __attribute__((no_sanitize(\"address\", \"thread\", \"undefined\")))\n");
    for (const struct row *row = rows; row < rows + count; row++)
        if (has_screen(row))
            print_screen(row);
    printf("\nconst struct symbol symbols[] = {\n");
    for (const struct row *row = rows; row < rows + count; row++)
        printf("    { \"%s\", %d, %d, %d, %d, %s%s },\n", row->stem, row->s.op, row->s.precision,
               row->cblas, row->grouped, has_screen(row) ? "screen_" : "NULL",
               has_screen(row) ? row->stem : "");
    printf("};\n\nconst size_t symbol_count = %zu;\n", count);
}

void generate_stubs(void)
{
    list_rows();
    printf("#include \"client/dropin/stub.inc\"\n\n");
    for (size_t i = 0; i < count; i++)
        if (is_standard(&rows[i]))
            printf("    exported_stub %s%s, %zu\n", rows[i].stem, rows[i].cblas ? "" : "_", i);
}
