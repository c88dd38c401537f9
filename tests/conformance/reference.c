#include "tests/conformance/reference.h"

#include <stdio.h>

#include "tests/conformance/ieee.h"
#include "tests/conformance/testing.h"

const struct binding *reference_binding(enum convention convention)
{
    static struct binding bindings[] = {
        [FORTRAN] = { .convention = FORTRAN, .integer_bits = 32, .prefix = "", .suffix = "_" },
        [CBLAS] = { .convention = CBLAS, .integer_bits = 32, .prefix = "cblas_", .suffix = "" },
    };
    struct binding *binding = &bindings[convention];

    if (!binding->library) {
        const char *path = getenv("REFERENCE_BLAS");

        if (!path)
            errx(2, "REFERENCE_BLAS must name the reference libblas.so.3");
        binding->library = load_privately(path);
    }
    return binding;
}

static void solve(const struct problem *p, unsigned char *arena)
{
    const bool row_major = p->integer[LAYOUT] == BLASD_ROW_MAJOR;
    void *address[ARGUMENT_COUNT] = { 0 };

    /* Nothing changes, but the reference's row-major cgemv and its kin run off the end of y. */
    if (row_major && routine_takes(p->routine, M) && p->integer[M] == 0)
        return;
    for (enum argument a = A; a <= RESULT; a++)
        address[a] = arena + p->operand[a].offset;
    binding_call(reference_binding(row_major ? CBLAS : FORTRAN), p, address);
}

/* The reference has no gemmt. It is one triangle of gemm's answer. */
static void solve_gemmt(const struct problem *p, unsigned char *arena)
{
    struct problem whole = *p;
    char name[NAME_SIZE];

    snprintf(name, sizeof name, "%sgemm", precision_name(p->routine->precision));
    whole.routine = catalog_find(name);
    whole.integer[M] = p->integer[N];
    solve(&whole, arena);
}

/* The factor times an element, which a zero factor leaves unread. */
static struct scalar term(struct scalar factor, const struct operand *o, const unsigned char *arena,
                          int64_t at)
{
    const struct scalar v = scalar_load(o->type, arena + at, 0);

    if (scalar_is(factor, 0))
        return factor;
    if (!precision_is_complex(o->type))
        return (struct scalar){ factor.re * v.re, 0 };
    return (struct scalar){ factor.re * v.re - factor.im * v.im,
                            factor.re * v.im + factor.im * v.re };
}

/* Nor has it axpby, and its scal cannot stand in: that takes no negative increment. */
static void solve_axpby(const struct problem *p, unsigned char *arena)
{
    const struct matrix x = problem_matrix(p, X, false), y = problem_matrix(p, Y, false);

    for (int64_t i = 0; i < p->integer[N]; i++) {
        const struct scalar ax = term(p->scalar[ALPHA], x.operand, arena, matrix_at(x, i, 0));
        const struct scalar by = term(p->scalar[BETA], y.operand, arena, matrix_at(y, i, 0));

        scalar_store(y.operand->type, arena + matrix_at(y, i, 0), 0,
                     (struct scalar){ ax.re + by.re, ax.im + by.im });
    }
}

unsigned char *reference_solve(const struct problem *p)
{
    unsigned char *arena = duplicate(p->arena, p->bytes);

    if (p->data == DATA_NONFINITE && ieee_covers(p))
        ieee_solve(p, arena);
    else if (strstr(p->routine->name, "gemmt"))
        solve_gemmt(p, arena);
    else if (strstr(p->routine->name, "axpby"))
        solve_axpby(p, arena);
    else
        solve(p, arena);
    return arena;
}
