/*
 * Inputs on which other libraries' eigensolvers and SVDs have gone wrong. Each is tried alone, and
 * as a block on the diagonal of a larger matrix.
 */
#include "protocol/util/util.h"
#include "tests/lapack/suites.h"
#include "tests/lapack/verify.h"

enum { SHORT_ORDER = 5, LONG_ORDER = 40 };

static void check(struct problem *p, struct sample sample)
{
    if (takes(p->call.routine, UPLO))
        check_eigenproblem(p, sample);
    else if (p->call.routine == GELSD)
        check_gelsd(p, sample);
    else
        check_svd(p, sample);
}

/* The block has only zeros beside it. The rest has no value below 4, and is as large as fits. */
static struct sample embedded(struct problem *p, struct sample sample)
{
    const struct matrix small = sample.a;
    const int64_t rest = max64(p->call.integer[N] - small.cols, 1);
    const int64_t corner = draw_index(p, rest + 1);
    const struct matrix large = scaled(2 / sqrtl(rest), draw_definite(p, rest));

    sample.a = zeros(rest + small.rows, rest + small.cols);
    FOR_EACH_ELEMENT(i, j, large) {
        AT(sample.a, i < corner ? i : i + small.rows, j < corner ? j : j + small.cols) =
            AT(large, i, j) + (i == j ? 4 : 0);
    }
    set_block(sample.a, corner, corner, small);
    return sample;
}

static void try_sample(struct problem *p, struct sample sample, int exponent)
{
    const struct sample large = embedded(p, sample);

    /* This only keeps the checks from scaling it further. */
    p->data = exponent > 0 ? NEAR_OVERFLOW : exponent < 0 ? NEAR_UNDERFLOW : PLAIN;
    check(p, scaled_sample(p, exponent, sample));
    check(p, scaled_sample(p, exponent, large));
    p->data = PLAIN;
}

static struct sample ones_with_one_inf(struct problem *p, int64_t n)
{
    const struct sample s = { zeros(n, n), zeros(0, 1) };
    const int64_t row = draw_index(p, n), col = draw_index(p, n);

    FOR_EACH_ELEMENT(i, j, s.a) {
        AT(s.a, i, j) = (i == row && j == col) || (i == col && j == row) ? INFINITY : 1;
    }
    return s;
}

static struct matrix filled(int64_t rows, int64_t cols, real value)
{
    const struct matrix a = zeros(rows, cols);

    FOR_EACH_ELEMENT(i, j, a) {
        AT(a, i, j) = value;
    }
    return a;
}

/* gelsd must find this X and this rank, for an A that is not wide. So must the reference. */
static void try_system(struct problem *p, struct matrix a, struct matrix b, double rcond,
                       struct matrix x, int64_t rank)
{
    struct call call = p->call;

    call.integer[M] = a.rows;
    call.integer[N] = a.cols;
    call.integer[NRHS] = 1;
    call.scalar[RCOND] = rcond;
    call.operand[A] = rounded(p, a);
    call.operand[B] = rounded(p, b);

    const struct call answers[] = { on_reference(call), on_daemon(call) };

    for (const struct call *done = answers; done < answers + COUNT(answers); done++) {
        assert_int_equal(integer_result(done, RANK), rank);
        assert_small("X - the known solution",
                     norm(difference(block(done->operand[B], 0, 0, x.rows, 1), x)),
                     rounding(p, a.rows) * norm(x));
    }
}

/* A value that equals rcond * s[0] counts as 0, and rcond = -1 means epsilon. */
static void try_value_at_the_bound(struct problem *p, double rcond, real bound)
{
    const struct matrix a = identity(3, 3), x = filled(3, 1, 1);

    AT(a, 0, 0) = bound;
    AT(a, 2, 2) = 2 * bound;
    AT(x, 0, 0) = 0;
    try_system(p, a, product(a, filled(3, 1, 1)), rcond, x, 2);
}

/* X is near a limit of the range, and no step on the way to it may cross that limit. */
static void try_extreme_solutions(struct problem *p)
{
    enum { ROWS = 10000 };
    const real huge = p->call.precision->real_bytes == sizeof(float) ? 1e30L : 1e300L;
    const struct matrix diagonal = scaled(huge, identity(2, 2)), b = filled(2, 1, 1e-17L);

    try_system(p, filled(ROWS, 1, 1 / huge), filled(ROWS, 1, 1e7L), -1, filled(1, 1, 1e7L * huge),
               1);
    AT(diagonal, 1, 1) *= 1e-12L;
    try_system(p, diagonal, b, 1e-20, substitute(BLASD_LOWER, diagonal, b), 2);
}

void try_spectral_faults(struct problem *p)
{
    const int far = p->call.precision->real_bytes == sizeof(float) ? 100 : 900;
    const int exponents[] = { -50, -far, far };

    /* Divide and conquer took the distinct values of a matrix of small norm for equal ones. */
    p->data = PLAIN;
    for (size_t i = 0; i < COUNT(exponents); i++)
        try_sample(p, second_differences(one_in(&p->random, 3) ? SHORT_ORDER : LONG_ORDER),
                   exponents[i]);

    /* The SVD of zeros gave NaN. */
    try_sample(p, (struct sample){ zeros(takes(p->call.routine, M) ? 16 : 4, 4), zeros(4, 1) }, 0);

    /* gesdd never returned. */
    try_sample(p, ones_with_one_inf(p, 3), 0);

    if (p->call.routine == GELSD) {
        try_value_at_the_bound(p, 0.25, 0.25L);
        try_value_at_the_bound(p, -1, rounding(p, 1));
        try_extreme_solutions(p);
    }
}
