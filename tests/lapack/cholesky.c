/* potrf, potrs, posv and potri. */
#include "protocol/util/util.h"
#include "tests/lapack/suites.h"
#include "tests/lapack/verify.h"

/* Makes the leading minor of some order exactly singular, or negative. Returns that order. */
static int64_t spoil_minor(struct problem *p, struct matrix a, struct matrix u)
{
    const int64_t j = draw_index(p, a.rows);

    AT(a, j, j) -= squared(AT(u, j, j)) + random_between(&p->random, 0, 1);
    return j + 1;
}

static int64_t put_nan(struct problem *p, struct matrix a)
{
    const int64_t i = draw_index(p, a.rows);
    const int64_t j = one_in(&p->random, 3) ? i : draw_index(p, a.rows);

    AT(a, i, j) = AT(a, j, i) = NAN;
    return max64(i, j) + 1;
}

/* Sets the `info` that the matrix calls for. */
static struct matrix draw_to_factor(struct problem *p, int64_t n, int64_t *info)
{
    if (p->data == EXACT || p->data == SINGULAR) {
        const struct matrix u = draw_exact_upper(p, n, n), a = product(adjoint(u), u);

        *info = p->data == SINGULAR && n > 0 ? spoil_minor(p, a, u) : 0;
        return a;
    }

    const struct matrix a = draw_definite(p, n);

    *info = p->data == WITH_NAN && n > 0 ? put_nan(p, a) : 0;
    return a;
}

/* The imaginary parts of the diagonal must be ignored. */
static struct matrix with_imaginary_diagonal(struct problem *p, struct matrix a)
{
    const real part = one_in(&p->random, 2) ? NAN : 77;

    a = copy_of(a);
    for (int64_t i = 0; i < a.rows; i++)
        AT(a, i, i) = from_parts(creall(AT(a, i, i)), part);
    return a;
}

static void assert_factor(struct problem *p, struct matrix a, struct matrix factor)
{
    const struct matrix d = diagonal_scales(a), probes = scale_rows(d, draw_probes(p, a.cols));
    const struct matrix l = p->call.integer[UPLO] == BLASD_LOWER ? factor : adjoint(factor);
    const struct matrix error =
        difference(product(a, probes), product(l, product(adjoint(l), probes)));

    for (int64_t i = 0; i < l.rows; i++)
        assert_true(creall(AT(l, i, i)) > 0 && cimagl(AT(l, i, i)) == 0);
    assert_small("A - L L'", norm(scale_rows(d, error)),
                 rounding(p, a.rows) * norm(scale_rows(d, scale_columns(a, d))));
}

/* For potrf and posv. After a failure, the part before it is still a factor. */
static struct call check_factorisation(struct problem *p, struct call call, struct matrix a,
                                       int64_t info)
{
    const int64_t order = info > 0 ? info - 1 : a.rows;

    call.operand[A] = with_imaginary_diagonal(p, a);

    const struct call done = run_checked(p, call);

    assert_int_equal(info_of(&done), info);
    assert_factor(p, block(a, 0, 0, order, order), block(done.operand[A], 0, 0, order, order));
    if (p->data >= EXACT) {
        call.routine = POTRF;
        call = on_reference(call);
        assert_int_equal(info_of(&call), info);
        assert_true(p->data != EXACT || are_equal(done.operand[A], call.operand[A]));
    }
    return done;
}

void test_potrf(struct problem *p)
{
    int64_t info;
    const struct matrix a = draw_to_factor(p, p->call.integer[N], &info);
    struct call call = check_factorisation(p, p->call, a, info);

    if (p->data < EXACT) {
        const struct matrix b = call.operand[B] = draw_right_hand_sides(p, a, 1);

        call.routine = POTRS;
        call.integer[NRHS] = 1;
        assert_solves(p, a, on_reference(call).operand[B], b);
    }
}

void test_posv(struct problem *p)
{
    struct call call = p->call;
    int64_t info;

    /* The exact matrices are so ill-conditioned that a solution could overflow. */
    if (p->data == EXACT)
        p->data = PLAIN;

    const struct matrix a = draw_to_factor(p, call.integer[N], &info);
    const struct matrix b = call.operand[B] = draw_right_hand_sides(p, a, call.integer[NRHS]);
    const struct matrix x = check_factorisation(p, call, a, info).operand[B];

    if (info > 0)
        assert_true(are_equal(x, b));
    else
        assert_solves(p, a, x, b);
}

void test_potrs(struct problem *p)
{
    struct call call = p->call;
    const struct matrix a = draw_definite(p, call.integer[N]);

    call.operand[A] = factor_somewhere(p, POTRF, a).operand[A];
    call.operand[B] = draw_right_hand_sides(p, a, call.integer[NRHS]);
    assert_solves(p, a, run_checked(p, call).operand[B], call.operand[B]);
}

void test_potri(struct problem *p)
{
    struct call call = p->call;
    const struct matrix a = draw_definite(p, call.integer[N]);
    const struct matrix factor = call.operand[A] = factor_somewhere(p, POTRF, a).operand[A];
    const int64_t info = p->data == SINGULAR ? put_zeros_on_diagonal(p, factor) : 0;
    const struct call done = run_checked(p, call);

    assert_int_equal(info_of(&done), info);
    if (info > 0) {
        assert_true(are_equal(done.operand[A], factor));
        return;
    }
    for (int64_t i = 0; i < a.rows; i++)
        assert_true(cimagl(AT(done.operand[A], i, i)) == 0);
    assert_inverts(p, a, hermitian(call.integer[UPLO], done.operand[A]));
}
