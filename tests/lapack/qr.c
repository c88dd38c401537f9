/* geqrf, orgqr, ormqr and gels. */
#include <inttypes.h>
#include <stdio.h>

#include "protocol/util/util.h"
#include "tests/lapack/suites.h"
#include "tests/lapack/verify.h"

/* Q X or Q' X, where Q is the product of the reflectors I - tau v v' that the call holds. */
static struct matrix apply_q(const struct call *call, bool is_adjoint, struct matrix x)
{
    const struct matrix v = call->operand[A], tau = call->operand[TAU];

    x = copy_of(x);
    for (int64_t j = 0; j < x.cols; j++) {
        for (int64_t step = 0; step < tau.rows; step++) {
            const int64_t k = is_adjoint ? step : tau.rows - 1 - step;
            number w = AT(x, k, j);

            for (int64_t i = k + 1; i < x.rows; i++)
                w += conjl(AT(v, i, k)) * AT(x, i, j);
            w *= is_adjoint ? conjl(AT(tau, k, 0)) : AT(tau, k, 0);
            AT(x, k, j) -= w;
            for (int64_t i = k + 1; i < x.rows; i++)
                AT(x, i, j) -= AT(v, i, k) * w;
        }
    }
    return x;
}

static struct matrix r_of(struct matrix factors)
{
    return triangle(BLASD_UPPER, BLASD_NON_UNIT,
                    block(factors, 0, 0, min64(factors.rows, factors.cols), factors.cols));
}

static void clear_columns(struct problem *p, struct matrix a)
{
    for (int64_t count = random_between(&p->random, 1, 2); count > 0 && a.cols > 0; count--)
        set_block(a, 0, draw_index(p, a.cols), zeros(a.rows, 1));
}

/* In an EXACT matrix the first columns are already triangular, so that their tau is 0. */
static struct matrix draw_to_factor(struct problem *p, int64_t m, int64_t n)
{
    const struct matrix a = draw_general(p, m, n);

    if (p->data == SINGULAR)
        clear_columns(p, a);
    for (int64_t j = p->data == EXACT && m > 0 && n > 0 ? draw_index(p, min64(m, n)) : -1; j >= 0;
         j--) {
        AT(a, j, j) = j % 2 ? m : -m;
        set_block(a, j + 1, j, zeros(m - j - 1, 1));
    }
    return a;
}

/* Returns the NaN's column, or the number of columns if A is empty. */
static int64_t put_nan(struct problem *p, struct matrix a)
{
    if (a.rows == 0 || a.cols == 0)
        return a.cols;

    const int64_t j = draw_index(p, a.cols);

    AT(a, draw_index(p, a.rows), j) = NAN;
    return j;
}

/* Element j estimates the condition number of the first j + 1 columns, when they have norm 1. */
static struct matrix conditions_of(struct problem *p, struct matrix factors)
{
    const int64_t n = min64(factors.rows, factors.cols);
    const struct matrix r = r_of(block(factors, 0, 0, n, n)), conditions = zeros(n, 1);
    const struct matrix y =
        substitute(BLASD_LOWER, adjoint(scale_columns(r, column_scales(r))), draw_probes(p, n));
    real largest = 1;

    for (int64_t j = 0; j < n; j++) {
        for (int64_t c = 0; c < y.cols; c++)
            largest = is_nan(AT(y, j, c)) ? INFINITY : fmaxl(largest, 2 * cabsl(AT(y, j, c)));
        AT(conditions, j, 0) = largest;
    }
    return conditions;
}

/* A reflector takes its sign from the real part of one element. If that is 0, tau's is 1. */
static void assert_sign_is_open(struct problem *p, struct matrix a, int64_t j, real explained)
{
    struct call call = { GEQRF, p->call.precision, { [M] = a.rows, [N] = j + 1 } };

    a = block(a, 0, 0, a.rows, j + 1);
    call.operand[A] = rounded(p, scale_columns(a, column_scales(a)));
    call = on_reference(call);
    assert_small("the element that gave R(j, j) another sign",
                 fabsl(creall(AT(call.operand[TAU], j, 0)) - 1), explained);
    printf("rounding decides the sign of reflector %" PRId64 "\n", j + 1);
}

/* Compares two stored factorisations of A, for as long as rounding leaves them comparable. */
static void compare_factors(struct problem *p, struct matrix a, struct matrix found,
                            struct matrix expected, struct matrix found_tau,
                            struct matrix expected_tau)
{
    const struct matrix conditions = conditions_of(p, expected);

    for (int64_t j = 0; j < conditions.rows; j++) {
        const real explained = rounding(p, a.rows) * creall(AT(conditions, j, 0));
        real r_error = 0, r_size = 0, v_error = 0;

        if (THRESHOLD * explained > 1)
            return;
        if (creall(AT(found, j, j)) * creall(AT(expected, j, j)) < 0) {
            assert_sign_is_open(p, a, j, explained);
            return;
        }
        for (int64_t i = 0; i < a.rows; i++) {
            *(i <= j ? &r_error : &v_error) += squared(AT(found, i, j) - AT(expected, i, j));
            r_size += i <= j ? squared(AT(expected, i, j)) : 0;
        }
        assert_small("R - the reference's", sqrtl(r_error), explained * sqrtl(r_size));
        assert_small("v - the reference's", sqrtl(v_error), explained);
        if (j < found_tau.rows)
            assert_small("tau - the reference's",
                         cabsl(AT(found_tau, j, 0) - AT(expected_tau, j, 0)), explained);
    }
}

/* Each is unitary, makes its element of R real, and has LAPACK's sign: tau's real part is 1 or
 * more. */
static void assert_reflectors(struct problem *p, const struct call *done)
{
    const struct matrix v = done->operand[A];

    for (int64_t k = 0; k < done->operand[TAU].rows; k++) {
        const number tau = AT(done->operand[TAU], k, 0);
        real square = 1;

        for (int64_t i = k + 1; i < v.rows; i++)
            square += squared(AT(v, i, k));
        assert_true(cimagl(AT(v, k, k)) == 0);
        assert_true(tau == 0 ? square == 1 : creall(tau) >= 1 - rounding(p, 2));
        assert_small("I - H' H", fabsl(2 * creall(tau) - squared(tau) * square),
                     rounding(p, v.rows + 1));
    }
}

/* The reference's ormqr must be able to multiply R by our Q. */
static void assert_factors(struct problem *p, struct matrix a, struct call done)
{
    const struct matrix probes = scale_rows(column_scales(a), draw_probes(p, a.cols));
    const struct matrix ap = product(a, probes);
    const struct matrix rp = block(product(r_of(done.operand[A]), probes), 0, 0, a.rows, ap.cols);
    const real explained = rounding(p, a.rows + 1) * sqrtl(a.cols);

    assert_reflectors(p, &done);
    assert_small("A - Q R", norm(difference(ap, apply_q(&done, false, rp))), explained);

    done.routine = ORMQR;
    done.integer[SIDE] = BLASD_LEFT;
    done.integer[TRANS] = BLASD_NO_TRANS;
    done.integer[N] = rp.cols;
    done.integer[K] = done.operand[TAU].rows;
    done.operand[B] = rp;
    assert_small("A - Q R, by the reference", norm(difference(ap, on_reference(done).operand[B])),
                 explained);
}

/* R(1, 2) of the matrix [x y], whose first element is real and positive, must be -x' y / |x|. */
static void check_first_row(struct problem *p, struct matrix x, struct matrix y)
{
    struct call call = { GEQRF,
                         p->call.precision,
                         { [LAYOUT] = BLASD_COL_MAJOR, [M] = x.rows, [N] = 2 } };
    const struct matrix a = call.operand[A] = zeros(x.rows, 2);

    set_block(a, 0, 0, rounded(p, x));
    set_block(a, 0, 1, rounded(p, y));

    const struct matrix factors = run_checked(p, call).operand[A], dot = product(adjoint(x), y);

    assert_small("R(1, 2) + x' y / |x|", cabsl(AT(factors, 0, 1) + AT(dot, 0, 0) / norm(x)),
                 rounding(p, x.rows) * norm(y));
}

/* Such a column's product with a small one must not underflow. */
static void check_subnormal_column(struct problem *p)
{
    enum { ROWS = 20 };
    const int most = p->call.precision->max_exponent, digits = p->call.precision->digits;
    const struct matrix x = draw_uniform(p, ROWS, 1), y = draw_uniform(p, ROWS, 1);

    AT(x, 0, 0) = 1;
    check_first_row(p, scaled(ldexpl(1, 8 - most - digits), x), scaled(ldexpl(1, 6 - most), y));
}

/* The second column's norm is an eighth of the limit, yet the sum of its elements is beyond it. */
static void check_huge_column(struct problem *p)
{
    enum { ROOT = 32 };
    const struct matrix ones = zeros(ROOT * ROOT, 1);

    FOR_EACH_ELEMENT(i, j, ones) {
        AT(ones, i, j) = 1;
    }
    check_first_row(p, ones, scaled(ldexpl(1, p->call.precision->max_exponent - 3) / ROOT, ones));
}

void test_geqrf(struct problem *p)
{
    struct call call = p->call;
    struct matrix a = call.operand[A] = draw_to_factor(p, call.integer[M], call.integer[N]);
    const int64_t finite = p->data == WITH_NAN ? put_nan(p, a) : a.cols;
    struct call done = run_checked(p, call);

    /* A NaN must show, and must leave the columns before it alone. */
    if (finite < a.cols) {
        assert_true(has_nan(done.operand[A]));
        call.integer[N] = finite;
        call.operand[A] = a = block(a, 0, 0, a.rows, finite);
        done.operand[A] = block(done.operand[A], 0, 0, a.rows, finite);
        done.operand[TAU] = block(done.operand[TAU], 0, 0, min64(a.rows, finite), 1);
    }
    assert_factors(p, a, done);

    const struct call expected = on_reference(call);

    for (int64_t j = 0; j < done.operand[TAU].rows; j++)
        assert_int_equal(AT(done.operand[TAU], j, 0) == 0, AT(expected.operand[TAU], j, 0) == 0);
    compare_factors(p, a, done.operand[A], expected.operand[A], done.operand[TAU],
                    expected.operand[TAU]);
    if (p->data == NEAR_UNDERFLOW)
        check_subnormal_column(p);
    if (p->data == NEAR_OVERFLOW)
        check_huge_column(p);
}

/* Its A has k reflectors of this length, and NaN in the rest of its columns. */
static struct call call_on_reflectors(struct problem *p, int64_t length, int64_t cols)
{
    struct call call = p->call;
    const int64_t k = call.integer[K];
    const struct call factors = factor_somewhere(p, GEQRF, draw_to_factor(p, length, k));
    const struct matrix a = call.operand[A] = block(factors.operand[A], 0, 0, length, cols);

    FOR_EACH_ELEMENT(i, j, a) {
        if (i <= j || j >= k)
            AT(a, i, j) = from_parts(NAN, NAN);
    }
    call.operand[TAU] = factors.operand[TAU];
    return call;
}

void test_orgqr(struct problem *p)
{
    const int64_t m = p->call.integer[M], n = p->call.integer[N];
    const struct call call = call_on_reflectors(p, m, n);
    const struct matrix q = run_checked(p, call).operand[A], probes = draw_probes(p, n);
    const struct matrix expected = apply_q(&call, false, block(probes, 0, 0, m, probes.cols));

    assert_small("Q - H1 H2 ...", norm(difference(product(q, probes), expected)),
                 rounding(p, m) * sqrtl(n));
}

void test_ormqr(struct problem *p)
{
    const int64_t *v = p->call.integer;
    const bool left = v[SIDE] == BLASD_LEFT;
    struct call call = call_on_reflectors(p, left ? v[M] : v[N], v[K]);
    struct matrix c = call.operand[B] = draw_general(p, v[M], v[N]);
    struct matrix found = run_checked(p, call).operand[B];

    if (!left) {
        c = adjoint(c);
        found = adjoint(found);
    }

    const struct matrix probes = draw_probes(p, c.cols);
    const struct matrix expected =
        apply_q(&call, left == (v[TRANS] != BLASD_NO_TRANS), product(c, probes));

    assert_small("the error in op(Q) C", norm(difference(product(found, probes), expected)),
                 rounding(p, c.rows) * norm(c));
}

/* The factor by which gels brings a matrix into the range where it is safe to work. */
static real safe_scale(const struct problem *p, struct matrix a)
{
    const real most = ldexpl(1, p->call.precision->max_exponent - p->call.precision->digits - 1);
    const real largest = largest_magnitude(a);

    return largest > 0 ? fminl(fmaxl(largest, 1 / most), most) / largest : 1;
}

/* Below X are the residuals in the basis Q. As in the reference, they stay scaled as B was. */
static void assert_least_squares(struct problem *p, struct matrix a, struct matrix b,
                                 struct matrix result)
{
    const struct matrix d = column_scales(a), probes = draw_probes(p, b.cols);
    const struct matrix x = scale_rows(reciprocals(d), block(result, 0, 0, a.cols, b.cols));
    const struct matrix below = block(result, a.cols, 0, a.rows - a.cols, b.cols);

    a = scale_columns(a, d);

    const struct matrix r = difference(product(b, probes), product(a, product(x, probes)));
    const real explained = rounding(p, a.rows + 1) * (norm(a) * norm(x) + norm(b));

    assert_small("A' (B - A X)", norm(product(adjoint(r), a)), explained * norm(a));
    assert_small("the norm of the residual rows",
                 fabsl(norm(product(below, probes)) / safe_scale(p, b) - norm(r)), explained);
}

/* Only the solution of least norm is near the reference's. */
static void assert_least_norm(struct problem *p, struct matrix a, struct matrix b, struct matrix x,
                              struct matrix expected, real condition)
{
    const struct matrix d = column_scales(transposed(a)), probes = draw_probes(p, b.cols);
    const struct matrix r = difference(product(b, probes), product(a, product(x, probes)));
    const real explained = rounding(p, a.cols + 1) * sqrtl(a.rows) * norm(x);

    assert_small("B - A X", norm(scale_rows(d, r)), explained);
    assert_small("X - the reference's", norm(difference(x, expected)), explained * condition);
}

/* Moves A, B or both so near to overflow, or so far into the subnormals, that gels must scale. */
static void move_to_extremes(struct problem *p, struct matrix *a, struct matrix *b)
{
    const int most = p->call.precision->max_exponent, digits = p->call.precision->digits;
    const int sign = p->data == NEAR_OVERFLOW ? 1 : -1, safe = sign * (most - digits - 4);
    const int extreme = sign > 0 ? most - 1 : -most - digits / 4;
    const int64_t which = random_between(&p->random, 0, 3);

    /* The factors follow from the largest magnitudes. A complex subnormal's would be inexact. */
    AT(*a, 0, 0) = ldexpl(1.5L, safe);
    if (b->cols > 0)
        AT(*b, 0, 0) = 1.5L;
    *a = rounded(p, scaled(ldexpl(1, which & 1 ? extreme - safe : 0), *a));
    *b = rounded(p, scaled(ldexpl(1, which & 2 ? extreme : safe), *b));
}

void test_gels(struct problem *p)
{
    struct call call = p->call;
    const int64_t m = call.integer[M], n = call.integer[N], nrhs = call.integer[NRHS];
    const int64_t equations = call.integer[TRANS] == BLASD_NO_TRANS ? m : n;
    const bool is_zero = min64(m, n) == 0 || (p->data == SINGULAR && one_in(&p->random, 3));
    struct matrix tall = draw_to_factor(p, max64(m, n), min64(m, n));
    struct matrix b = draw_uniform(p, equations, nrhs);

    if (is_zero)
        tall = zeros(tall.rows, tall.cols);
    else if (p->data == NEAR_OVERFLOW || p->data == NEAR_UNDERFLOW)
        move_to_extremes(p, &tall, &b);
    else if (p->data == WITH_NAN)
        put_nan(p, tall);
    call.operand[A] = m < n ? transposed(tall) : tall;
    call.operand[B] = block(b, 0, 0, tall.rows, nrhs);
    set_block(call.operand[B], equations, 0, scaled(NAN, zeros(tall.rows - equations, nrhs)));

    const struct call done = run_checked(p, call), expected = on_reference(call);
    const struct matrix factors = m < n ? transposed(expected.operand[A]) : expected.operand[A];
    const struct matrix a = op(call.integer[TRANS], call.operand[A]), none = { 0 };

    assert_int_equal(info_of(&done), info_of(&expected));
    if (nrhs == 0 || norm(tall) == 0) {
        assert_true(are_equal(done.operand[A], call.operand[A]) && norm(done.operand[B]) == 0);
        return;
    }
    if (p->data == WITH_NAN) {
        assert_true(has_nan(done.operand[B]));
        return;
    }
    compare_factors(p, tall, m < n ? transposed(done.operand[A]) : done.operand[A], factors, none,
                    none);
    if (p->data == SINGULAR)
        assert_true(info_of(&done) > 0 && are_equal(done.operand[B], call.operand[B]));
    else if ((m < n) == (call.integer[TRANS] != BLASD_NO_TRANS))
        assert_least_squares(p, a, b, done.operand[B]);
    else
        assert_least_norm(p, a, b, done.operand[B], expected.operand[B],
                          creall(AT(conditions_of(p, factors), tall.cols - 1, 0)));
}
