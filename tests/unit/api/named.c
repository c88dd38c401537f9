/* Named matrices. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/api/support.h"

enum { N = 300, BYTES = N * N * sizeof(double) };

/* A matrix whose elements are all `value`. Returns NULL on failure. */
static void *publish_filled(blasd *b, const char *name, double value)
{
    double *a = new_doubles(b, BLASD_DEVICE, N * N);

    return blasd_dcopy(b, N * N, &value, 0, a, 1) || blasd_publish(b, name, a) ? NULL : a;
}

static void assert_filled(blasd *b, const void *a, double value)
{
    double x[N], y[N];

    for (int i = 0; i < N; i++)
        x[i] = 1;
    assert_ok(blasd_dgemv(b, BLASD_COL_MAJOR, BLASD_NO_TRANS, N, N, 1, a, N, x, 1, 0, y, 1));
    for (int i = 0; i < N; i++)
        assert_true(y[i] == N * value);
}

static void a_matrix_outlives_the_process_that_published_it(void **state)
{
    const pid_t child = fork();
    int64_t bytes;
    int status;
    blasd *own;
    void *a;

    if (child == 0)
        _exit(blasd_connect(NULL, &own) || !publish_filled(own, "left behind", 3));
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(status_reaches("clients", 1));
    assert_ok(blasd_open(*state, "left behind", &a, &bytes));
    assert_int_equal(bytes, BYTES);
    assert_filled(*state, a, 3);
    assert_ok(blasd_free(*state, a));
    assert_ok(blasd_unpublish(*state, "left behind"));
}

static void nobody_can_write_to_it(void **state)
{
    void *own = publish_filled(*state, "fixed", 5), *opened;
    const double one = 1;

    assert_ok(blasd_open(*state, "fixed", &opened, NULL));
    for (int i = 0; i < 2; i++) {
        assert_refused(blasd_dscal(*state, N, 2, i ? own : opened, 1), "read-only");
        assert_refused(blasd_copy(*state, i ? own : opened, &one, sizeof one), "read-only");
    }
    assert_filled(*state, opened, 5);
    assert_ok(blasd_free(*state, own));
    assert_ok(blasd_free(*state, opened));
    assert_ok(blasd_unpublish(*state, "fixed"));
}

static void a_removed_one_lasts_for_those_who_hold_it(void **state)
{
    void *old, *fresh;

    assert_ok(blasd_free(*state, publish_filled(*state, "changing", 7)));
    assert_ok(blasd_open(*state, "changing", &old, NULL));
    assert_ok(blasd_unpublish(*state, "changing"));
    assert_int_equal(blasd_open(*state, "changing", &fresh, NULL), BLASD_NOT_FOUND);
    assert_contains(blasd_last_error(NULL), "\"changing\"");
    assert_int_equal(blasd_unpublish(*state, "changing"), BLASD_NOT_FOUND);

    fresh = publish_filled(*state, "changing", 11);
    assert_filled(*state, old, 7);
    assert_filled(*state, fresh, 11);
    assert_ok(blasd_free(*state, old));
    assert_ok(blasd_free(*state, fresh));
    assert_ok(blasd_unpublish(*state, "changing"));
}

static void only_whole_device_memory_takes_an_unused_name(void **state)
{
    double *taken = publish_filled(*state, "taken", 1), ordinary = 0;
    double *device = new_doubles(*state, BLASD_DEVICE, 2);
    double *shared = new_doubles(*state, BLASD_SHARED, 2);
    char too_long[257] = "";

    memset(too_long, 'x', sizeof too_long - 1);
    assert_refused(blasd_publish(*state, "taken", device), "already");
    assert_refused(blasd_publish(*state, "", device), "1 to 255");
    assert_refused(blasd_publish(*state, NULL, device), "1 to 255");
    assert_refused(blasd_publish(*state, too_long, device), "1 to 255");
    assert_refused(blasd_publish(*state, "free", device + 1), "start of");
    assert_refused(blasd_publish(*state, "free", shared), "device memory");
    assert_refused(blasd_publish(*state, "free", &ordinary), "device memory");
    assert_ok(blasd_dscal(*state, 2, 2, device, 1));
    assert_filled(*state, taken, 1);
    assert_ok(blasd_unpublish(*state, "taken"));
    assert_ok(blasd_free(*state, taken));
    assert_ok(blasd_free(*state, device));
    assert_ok(blasd_free(*state, shared));
}

int test_named(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTED_TEST(a_matrix_outlives_the_process_that_published_it),
        CONNECTED_TEST(nobody_can_write_to_it),
        CONNECTED_TEST(a_removed_one_lasts_for_those_who_hold_it),
        CONNECTED_TEST(only_whole_device_memory_takes_an_unused_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
