/* Products that are several times the user's quota. out-of-core.sh starts the daemon. */
#include "tests/unit/api/support.h"

enum { PADDING = 3 };

struct matrix {
    double *at;
    int64_t ld, row_step, col_step, count;
};

/* Of small integers, so that every order of summation gives the same bits. */
static struct matrix new_matrix(blasd *b, int kind, int64_t rows, int64_t cols, bool by_rows)
{
    struct matrix m = { .ld = (by_rows ? cols : rows) + PADDING };

    m.row_step = by_rows ? m.ld : 1;
    m.col_step = by_rows ? 1 : m.ld;
    m.count = m.ld * (by_rows ? rows : cols);
    m.at = new_doubles(b, kind, m.count);
    for (int64_t i = 0; i < m.count; i++)
        m.at[i] = (double)(i * 7919 % 13 - 6);
    return m;
}

static void check(blasd *b, int kind, int form, int64_t m, int64_t n, int64_t k)
{
    const bool by_rows = form & 1, trans_a = form & 2, trans_b = form & 4;
    const struct matrix a = new_matrix(b, ORDINARY, m, k, by_rows != trans_a);
    const struct matrix x = new_matrix(b, ORDINARY, k, n, by_rows != trans_b);
    const struct matrix c = new_matrix(b, kind, m, n, by_rows);
    const struct matrix expected = new_matrix(b, ORDINARY, m, n, by_rows);
    const int64_t calls = status_of("calls");

    for (int64_t i = 0; i < m * n; i++) {
        double *sum = &expected.at[i / n * c.row_step + i % n * c.col_step];

        *sum *= 3;
        for (int64_t l = 0; l < k; l++)
            *sum += 2 * a.at[i / n * a.row_step + l * a.col_step] *
                    x.at[l * x.row_step + i % n * x.col_step];
    }
    assert_ok(blasd_dgemm(
        b, by_rows ? BLASD_ROW_MAJOR : BLASD_COL_MAJOR, trans_a ? BLASD_TRANS : BLASD_NO_TRANS,
        trans_b ? BLASD_TRANS : BLASD_NO_TRANS, m, n, k, 2, a.at, a.ld, x.at, x.ld, 3, c.at, c.ld));
    for (int64_t i = 0; i < c.count; i++)
        assert_true(c.at[i] == expected.at[i]);
    assert_true(status_of("calls") > calls + 1);
    free_doubles(b, ORDINARY, a.at);
    free_doubles(b, ORDINARY, x.at);
    free_doubles(b, kind, c.at);
    free_doubles(b, ORDINARY, expected.at);
}

static void every_size_can_be_divided(void **state)
{
    for (int form = 0; form < 8; form++) {
        const int kind = form % 3 ? ORDINARY : BLASD_SHARED;

        check(*state, kind, form, 5, 9, 50001);
        check(*state, kind, form, 40001, 7, 9);
        check(*state, kind, form, 9, 40001, 7);
    }
    check(*state, ORDINARY, 0, 421, 419, 401);
}

static void other_routines_are_refused_and_touch_nothing(void **state)
{
    const struct matrix x = new_matrix(*state, ORDINARY, MIB, 1, false);
    const double first = x.at[0];

    assert_int_equal(blasd_dscal(*state, MIB, 2, x.at, 1), BLASD_LIMIT);
    assert_contains(blasd_last_error(NULL), "--max-device-memory of 2 MiB");
    assert_true(x.at[0] == first);
    assert_ok(blasd_dscal(*state, 1, 2, x.at, 1));
    assert_true(x.at[0] == 2 * first);
    free_doubles(*state, ORDINARY, x.at);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTED_TEST(every_size_can_be_divided),
        CONNECTED_TEST(other_routines_are_refused_and_touch_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
