/*
 * Inputs on which other libraries' factorisations have gone wrong. Each is tried alone, and as a
 * block on the diagonal of a larger matrix. The reference must give the same answers.
 */
#include <inttypes.h>

#include "protocol/util/util.h"
#include "tests/lapack/suites.h"
#include "tests/lapack/verify.h"

enum { MOST_ORDER = 3 };

struct example {
    const char *name;
    int64_t order, info;
    number a[MOST_ORDER][MOST_ORDER], factors[MOST_ORDER][MOST_ORDER]; /* by rows */
    int64_t pivots[MOST_ORDER];
    number tau[MOST_ORDER];
    bool is_rounded; /* if not, the factors must be exact */
};

static struct matrix matrix_of(int64_t order, const number rows[MOST_ORDER][MOST_ORDER])
{
    const struct matrix a = zeros(order, order);

    FOR_EACH_ELEMENT(i, j, a) {
        AT(a, i, j) = rows[i][j];
    }
    return a;
}

/* The example begins at row and column `corner`, and has only zeros beside it. */
static struct matrix embedded(struct problem *p, const struct example *e, int64_t n, int64_t corner)
{
    const struct matrix a = draw_definite(p, n);

    set_block(a, corner, 0, zeros(e->order, n));
    set_block(a, 0, corner, zeros(n, e->order));
    set_block(a, corner, corner, matrix_of(e->order, e->a));
    return a;
}

static void assert_near(const struct problem *p, const struct example *e, number found,
                        number expected)
{
    if (!(cabsl(found - expected) <= (e->is_rounded ? rounding(p, 16) * cabsl(expected) : 0)))
        fail_msg("%s: found %Lg%+Lgi, not %Lg%+Lgi", e->name, creall(found), cimagl(found),
                 creall(expected), cimagl(expected));
}

static void assert_answer(const struct problem *p, const struct example *e, int64_t corner,
                          struct call done)
{
    const struct matrix factors = block(done.operand[A], corner, corner, e->order, e->order);

    if (info_of(&done) != (e->info > 0 ? corner + e->info : 0))
        fail_msg("%s at row %" PRId64 ": info is %" PRId64, e->name, corner + 1, info_of(&done));
    if (takes(done.routine, UPLO))
        return;
    assert_false(has_nan(done.operand[A]));
    FOR_EACH_ELEMENT(i, j, factors) {
        assert_near(p, e, AT(factors, i, j), e->factors[i][j]);
    }
    for (int64_t i = 0; i < e->order; i++) {
        if (takes(done.routine, IPIV))
            assert_int_equal(pivot_of(&done, corner + i) + 1, corner + e->pivots[i]);
        else
            assert_near(p, e, AT(done.operand[TAU], corner + i, 0), e->tau[i]);
    }
}

/* Reflectors whose tau is 0 leave the identity as it is. */
static void assert_q_is_identity(const struct example *e, int64_t corner, struct call factors)
{
    factors.routine = ORGQR;
    assert_true(are_equal(block(on_daemon(factors).operand[A], corner, corner, e->order, e->order),
                          identity(e->order, e->order)));
}

static void try_at_order(struct problem *p, const struct example *e, int64_t n)
{
    const int64_t corner = max64(draw_index(p, n - e->order + 1) - one_in(&p->random, 2), 0);
    struct call call = p->call;

    call.integer[M] = call.integer[N] = call.integer[K] = n;
    call.operand[A] = embedded(p, e, n, corner);
    call.operand[B] = draw_uniform(p, n, call.integer[NRHS]);
    call.seed = random_bits(&p->random);

    const struct call done = on_daemon(call);

    assert_answer(p, e, corner, on_reference(call));
    assert_answer(p, e, corner, done);
    if (e->info > 0)
        assert_true(are_equal(done.operand[B], call.operand[B]));
    if (call.routine == GEQRF && e->tau[0] == 0)
        assert_q_is_identity(e, corner, done);
}

static void try_examples(struct problem *p, const struct example *examples, size_t count)
{
    p->data = PLAIN;
    for (const struct example *e = examples; e < examples + count; e++) {
        if (p->call.precision->is_complex || cimagl(e->a[1][0]) == 0) {
            try_at_order(p, e, e->order);
            try_at_order(p, e, max64(p->call.integer[N], e->order));
        }
    }
}

/* clang-format off */
static void try_lu(struct problem *p)
{
    const real t = ldexpl(1, 2 - p->call.precision->max_exponent) / 1024;
    const struct example examples[] = {
        { "a singular matrix", 3, 2, { { 1, 2, 3 }, { 2, 4, 7 }, { 4, 8, 1 } },
          { { 4, 8, 1 }, { 0.5, 0, 6.5 }, { 0.25, 0, 2.75 } }, { 3, 2, 3 } },
        { "ones", 3, 2, { { 1, 1, 1 }, { 1, 1, 1 }, { 1, 1, 1 } },
          { { 1, 1, 1 }, { 1, 0, 0 }, { 1, 0, 0 } }, { 1, 2, 3 } },
        { "-2 before 2", 2, 0, { { -2, 1 }, { 2, 1 } }, { { -2, 1 }, { -1, 2 } }, { 1, 2 } },
        { "5 before 3 + 3i", 2, 0, { { 5, 1 }, { 3 + 3 * I, 6 } },
          { { 3 + 3 * I, 6 }, { 5 * (1 - I) / 6.0L, -4 + 5 * I } }, { 2, 2 }, .is_rounded = true },
        { "a pivot whose reciprocal overflows", 2, 0, { { t, 1 }, { 2 * t, 4 } },
          { { 2 * t, 4 }, { 0.5, -1 } }, { 2, 2 } },
    };

    try_examples(p, examples, COUNT(examples));
}

static void try_cholesky(struct problem *p)
{
    static const struct example examples[] = {
        { "NaNs", 2, 1, { { NAN, NAN }, { NAN, NAN } } },
        { "ones", 2, 2, { { 1, 1 }, { 1, 1 } } },
        { "a NaN off the diagonal", 2, 2, { { 4, NAN }, { NAN, 9 } } },
    };

    try_examples(p, examples, COUNT(examples));
}

static void try_qr(struct problem *p)
{
    static const struct example examples[] = {
        { "a triangle", 3, 0, { { 2, 3, 4 }, { 0, -5, 6 }, { 0, 0, 7 } },
          { { 2, 3, 4 }, { 0, -5, 6 }, { 0, 0, 7 } }, .tau = { 0, 0, 0 } },
        { "3 above 4", 2, 0, { { 3, 0 }, { 4, 5 } }, { { -5, -4 }, { 0.5, 3 } },
          .tau = { 1.6L, 0 }, .is_rounded = true },
    };

    try_examples(p, examples, COUNT(examples));
}
/* clang-format on */

int test_known_faults(void)
{
    problem_test *tests[ROUTINE_COUNT] = {
        [GETRF] = try_lu,      [GESV] = try_lu,  [POTRF] = try_cholesky,
        [POSV] = try_cholesky, [GEQRF] = try_qr,
    };

    for (enum routine r = SYEVD; r < ROUTINE_COUNT; r++)
        tests[r] = try_spectral_faults;
    return test_routines(tests);
}
