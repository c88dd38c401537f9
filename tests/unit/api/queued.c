/* Failures of queued calls. fallback.sh provides a daemon that can run DGEMM, but not DSCAL. */
#include "tests/unit/api/support.h"

/* The size whose programs are cached. */
enum { N = 96 };

static void later_calls_are_skipped_until_one_that_waits_reports(void **state)
{
    static double values[N * N];
    blasd *b = *state;
    double *ones = new_doubles(b, BLASD_DEVICE, N * N), *sum = new_doubles(b, BLASD_DEVICE, N * N);

    for (int i = 0; i < N * N; i++)
        values[i] = 1;
    assert_ok(blasd_copy(b, ones, values, sizeof values));
    assert_ok(blasd_copy(b, sum, values, sizeof values));
    for (int waiter = 0; waiter < 3; waiter++) {
        assert_ok(add_product(b, N, ones, ones, sum, N));
        assert_ok(blasd_dscal(b, N, 2, sum, 1));
        assert_ok(add_product(b, N, ones, ones, sum, N));
        assert_int_equal(waiter == 0   ? blasd_sync(b)
                         : waiter == 1 ? blasd_copy(b, values, sum, sizeof values)
                                       : add_product(b, N, ones, values, sum, N),
                         BLASD_DEVICE_ERROR);
        assert_contains(blasd_last_error(b), "building");
        assert_ok(blasd_copy(b, values, sum, sizeof values));
        assert_true(values[0] == 1 + N * (waiter + 1));
    }
    free_doubles(b, BLASD_DEVICE, ones);
    free_doubles(b, BLASD_DEVICE, sum);
}

static void a_waiting_call_reports_its_own_failure_once(void **state)
{
    /* One size fits in a single round trip; the other moves in chunks. */
    for (int64_t n = 8; n <= MIB; n *= MIB / 8) {
        double *x = new_doubles(*state, ORDINARY, n);

        x[0] = 1;
        assert_int_equal(blasd_dscal(*state, n, 2, x, 1), BLASD_DEVICE_ERROR);
        assert_true(x[0] == 1);
        assert_ok(blasd_sync(*state));
        free(x);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTED_TEST(later_calls_are_skipped_until_one_that_waits_reports),
        CONNECTED_TEST(a_waiting_call_reports_its_own_failure_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
