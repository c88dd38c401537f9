/* trtrs and trtri. */
#include "tests/lapack/suites.h"
#include "tests/lapack/verify.h"

/* Sets the `info` that the matrix calls for. A NaN on the diagonal does not count as singular. */
static struct matrix draw_matrix(struct problem *p, int64_t *info)
{
    const struct matrix a = draw_triangular(p, p->call.integer[N]);

    *info = 0;
    if (p->call.integer[DIAG] == BLASD_UNIT || a.rows == 0)
        return a;
    if (p->data == SINGULAR)
        *info = put_zeros_on_diagonal(p, a);
    if (p->data == WITH_NAN) {
        const int64_t i = draw_index(p, a.rows);

        AT(a, i, i) = NAN;
    }
    return a;
}

void test_trtrs(struct problem *p)
{
    struct call call = p->call;
    int64_t info;
    const struct matrix a = call.operand[A] = draw_matrix(p, &info);
    const struct matrix b = call.operand[B] = draw_right_hand_sides(p, a, call.integer[NRHS]);
    const struct call done = run_checked(p, call);

    assert_int_equal(info_of(&done), info);
    if (info > 0)
        assert_true(are_equal(done.operand[B], b));
    else if (has_nan(a))
        assert_int_equal(has_nan(done.operand[B]), b.cols > 0);
    else
        assert_solves(p, a, done.operand[B], b);
}

void test_trtri(struct problem *p)
{
    struct call call = p->call;
    int64_t info;
    const struct matrix a = call.operand[A] = draw_matrix(p, &info);
    const struct call done = run_checked(p, call);

    assert_int_equal(info_of(&done), info);
    if (info > 0)
        assert_true(are_equal(done.operand[A], a));
    else if (has_nan(a))
        assert_true(has_nan(done.operand[A]));
    else
        assert_inverts(p, a, done.operand[A]);
}
