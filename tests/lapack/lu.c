/* getrf, getrs, gesv and getri. */
#include <inttypes.h>
#include <stdio.h>

#include "protocol/util/util.h"
#include "tests/lapack/suites.h"
#include "tests/lapack/verify.h"

/* The measure by which LAPACK chooses a pivot. */
static real size_of(number x)
{
    return fabsl(creall(x)) + fabsl(cimagl(x));
}

static void swap_rows(struct matrix a, int64_t i, int64_t k)
{
    for (int64_t j = 0; j < a.cols; j++) {
        const number x = AT(a, i, j);

        AT(a, i, j) = AT(a, k, j);
        AT(a, k, j) = x;
    }
}

/* A multiplier of size 1 makes its row tie with the pivot. */
static number draw_multiplier(struct problem *p, bool may_tie)
{
    const number sign = draw_sign(p);

    if (!may_tie || !one_in(&p->random, 3))
        return one_in(&p->random, 2) ? sign / 2 : 0;
    return p->call.precision->is_complex && one_in(&p->random, 2) ? sign * from_parts(0.5, 0.5)
                                                                  : sign;
}

/* P L U, in which each pivot is the first of many rows that tie. The rows of L are in A's order. */
static struct matrix draw_exact(struct problem *p, int64_t m, int64_t n)
{
    const int64_t steps = min64(m, n);
    const struct matrix l = zeros(m, steps), u = draw_exact_upper(p, steps, n), order = zeros(m, 1);

    if (p->data == SINGULAR)
        put_zeros_on_diagonal(p, u);
    for (int64_t i = 0; i < m; i++)
        AT(order, i, 0) = i;
    for (int64_t j = 0; j < steps; j++) {
        const bool is_zero = AT(u, j, j) == 0;
        const int64_t pivot = is_zero ? j : j + draw_index(p, m - j);

        AT(u, j, j) *= draw_sign(p);
        for (int64_t i = j; i < (is_zero ? j + 1 : m); i++)
            AT(l, (int64_t)AT(order, i, 0), j) = i == pivot ? 1 : draw_multiplier(p, i > pivot);
        swap_rows(order, j, pivot);
    }
    return product(l, u);
}

static struct matrix draw_to_factor(struct problem *p, int64_t m, int64_t n)
{
    if (p->data == EXACT || p->data == SINGULAR)
        return draw_exact(p, m, n);

    const struct matrix a = draw_general(p, m, n);

    if (p->data == WITH_NAN && m > 0 && n > 0) {
        const int64_t i = draw_index(p, m);

        AT(a, i, draw_index(p, n)) = NAN;
    }
    return a;
}

/*
 * The typical change in candidate i for pivot j, if each term of L U changes by its own size. With
 * w' L11 = L(i, :) and U11 z = U(:, j), a change E moves the candidate by [-w; 1]' E [-z; 1].
 */
static real sensitivity(struct matrix factors, int64_t i, int64_t j)
{
    const struct matrix l = triangle(BLASD_LOWER, BLASD_UNIT, block(factors, 0, 0, j, j));
    const struct matrix w =
        substitute(BLASD_UPPER, transposed(l), transposed(block(factors, i, 0, 1, j)));
    const struct matrix z = substitute(BLASD_UPPER, factors, block(factors, 0, j, j, 1));
    real sum = squared(AT(factors, j, j));

    for (int64_t k = 0; k < j; k++) {
        real left = squared(AT(factors, i, k)), right = squared(AT(factors, k, j));

        for (int64_t r = k; r < j; r++) {
            left += squared(AT(w, r, 0) * AT(l, r, k));
            right += squared(AT(factors, k, r) * AT(z, r, 0));
        }
        sum += left * right;
    }
    return sqrtl(sum);
}

/* Pivot j is the first to differ. In the reference's own factors, the two candidates must tie. */
static void assert_tie(struct problem *p, const struct call *done, const struct call *expected,
                       int64_t j)
{
    const struct matrix factors = expected->operand[A];
    int64_t row = pivot_of(done, j);

    for (int64_t k = j; k < expected->operand[IPIV].rows; k++)
        row = row == k ? pivot_of(expected, k) : row == pivot_of(expected, k) ? k : row;

    const real best = size_of(AT(factors, j, j));
    const real gap = best - size_of(AT(factors, row, j) * AT(factors, j, j));

    if (!(gap <= rounding(p, j) * (sensitivity(factors, j, j) + sensitivity(factors, row, j))))
        fail_msg("pivot %" PRId64 " is %" PRId64 ", not %" PRId64 ", and is smaller by %Lg of %Lg",
                 j + 1, pivot_of(done, j) + 1, pivot_of(expected, j) + 1, gap, best);
    printf("two candidates for pivot %" PRId64 " tie to %.1Le\n", j + 1, gap / best);
}

/* Returns whether they are all equal. */
static bool compare_pivots(struct problem *p, const struct call *done, const struct call *expected)
{
    const int64_t steps = done->operand[IPIV].rows;

    for (int64_t j = 0; j < steps; j++)
        assert_in_range(pivot_of(done, j), j, done->operand[A].rows - 1);
    for (int64_t j = 0; j < steps; j++) {
        if (pivot_of(done, j) != pivot_of(expected, j)) {
            assert_tie(p, done, expected, j);
            return false;
        }
    }
    return true;
}

static void assert_factors(struct problem *p, struct matrix a, const struct call *done)
{
    const struct matrix f = done->operand[A], d = column_scales(a);
    const int64_t steps = min64(a.rows, a.cols);
    const struct matrix l = triangle(BLASD_LOWER, BLASD_UNIT, block(f, 0, 0, a.rows, steps));
    const struct matrix u = triangle(BLASD_UPPER, BLASD_NON_UNIT, block(f, 0, 0, steps, a.cols));
    const struct matrix probes = scale_rows(d, draw_probes(p, a.cols)), pa = product(a, probes);

    for (int64_t j = 0; j < steps; j++)
        swap_rows(pa, j, pivot_of(done, j));
    assert_small("P A - L U", norm(difference(pa, product(l, product(u, probes)))),
                 rounding(p, steps) * sqrtl(a.cols));

    const real most = 1 + rounding(p, 16);

    FOR_EACH_ELEMENT(i, j, l) {
        if (size_of(AT(l, i, j) * AT(u, j, j)) > most * size_of(AT(u, j, j)))
            fail_msg("pivot %" PRId64 " is not the largest in its column", j + 1);
    }
}

/* For getrf and gesv. */
static struct call check_factorisation(struct problem *p, struct call call)
{
    const struct call done = run_checked(p, call);

    call.routine = GETRF;

    const struct call expected = on_reference(call);
    const bool same_pivots = compare_pivots(p, &done, &expected);

    assert_int_equal(info_of(&done), info_of(&expected));
    if (p->data == EXACT || p->data == SINGULAR) {
        assert_true(same_pivots);
        assert_true(are_equal(done.operand[A], expected.operand[A]));
        assert_int_equal(info_of(&done) > 0, p->data == SINGULAR && done.operand[IPIV].rows > 0);
    } else if (p->data != WITH_NAN) {
        assert_factors(p, call.operand[A], &done);
    } else if (same_pivots) {
        FOR_EACH_ELEMENT(i, j, done.operand[A]) {
            if (is_nan(AT(done.operand[A], i, j)) != is_nan(AT(expected.operand[A], i, j)))
                fail_msg("only one result has a NaN at (%" PRId64 ", %" PRId64 ")", i, j);
        }
    }
    return done;
}

void test_getrf(struct problem *p)
{
    struct call call = p->call;
    const struct matrix a = call.operand[A] = draw_to_factor(p, call.integer[M], call.integer[N]);

    call = check_factorisation(p, call);
    if (a.rows == a.cols && p->data < EXACT) {
        const struct matrix b = call.operand[B] = draw_right_hand_sides(p, a, 1);

        call.routine = GETRS;
        call.integer[TRANS] = BLASD_NO_TRANS;
        call.integer[NRHS] = 1;
        assert_solves(p, a, on_reference(call).operand[B], b);
    }
}

void test_gesv(struct problem *p)
{
    struct call call = p->call;
    const int64_t n = call.integer[N];

    /* The exact matrices are so ill-conditioned that a solution could overflow. */
    if (p->data == EXACT)
        p->data = PLAIN;

    const struct matrix a = call.operand[A] = draw_to_factor(p, n, n);
    const struct matrix b = call.operand[B] = draw_right_hand_sides(p, a, call.integer[NRHS]);
    const struct matrix x = check_factorisation(p, call).operand[B];

    if (p->data == SINGULAR)
        assert_true(are_equal(x, b));
    else if (p->data == WITH_NAN)
        assert_int_equal(has_nan(x), x.rows * x.cols > 0);
    else
        assert_solves(p, a, x, b);
}

/* A pivot that names no row interchanges nothing. */
static void check_wild_pivots(struct problem *p, struct call call)
{
    const int64_t n = call.integer[N];
    const int64_t values[] = { 0, -1, -n, n + 1, n + 2, 2 * n + 9, INT32_MAX, INT32_MIN, 1 << 30 };
    struct call wild = call;

    wild.operand[IPIV] = copy_of(call.operand[IPIV]);
    for (int64_t i = 0; i < n; i++) {
        if (one_in(&p->random, 2)) {
            AT(wild.operand[IPIV], i, 0) = values[random_bits(&p->random) % COUNT(values)];
            AT(call.operand[IPIV], i, 0) = i + 1;
        }
    }

    const enum argument output = call.routine == GETRS ? B : A;

    assert_true(are_equal(on_daemon(wild).operand[output], on_daemon(call).operand[output]));
}

static struct call call_on_factors(struct problem *p, struct matrix a)
{
    const struct call factors = factor_somewhere(p, GETRF, a);
    struct call call = p->call;

    call.operand[A] = factors.operand[A];
    call.operand[IPIV] = factors.operand[IPIV];
    return call;
}

void test_getrs(struct problem *p)
{
    const struct matrix a = draw_general(p, p->call.integer[N], p->call.integer[N]);
    struct call call = call_on_factors(p, a);

    call.operand[B] = draw_right_hand_sides(p, a, call.integer[NRHS]);
    assert_solves(p, a, run_checked(p, call).operand[B], call.operand[B]);
    if (p->data >= EXACT)
        check_wild_pivots(p, call);
}

void test_getri(struct problem *p)
{
    const struct matrix a = draw_general(p, p->call.integer[N], p->call.integer[N]);
    const struct call call = call_on_factors(p, a);
    const int64_t info = p->data == SINGULAR ? put_zeros_on_diagonal(p, call.operand[A]) : 0;
    const struct call done = run_checked(p, call);

    assert_int_equal(info_of(&done), info);
    if (info > 0)
        assert_true(are_equal(done.operand[A], call.operand[A]));
    else
        assert_inverts(p, a, done.operand[A]);
    if (p->data == EXACT || p->data == WITH_NAN)
        check_wild_pivots(p, call);
}
