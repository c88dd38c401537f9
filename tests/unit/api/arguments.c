/* Types, connecting, and wrong arguments. */
#include <pthread.h>

#include "tests/unit/api/support.h"

static void published_numbers_stay(void **state)
{
    static const blasd_status statuses[] = {
        BLASD_OK,     BLASD_INVALID_ARGUMENT, BLASD_NO_DAEMON,     BLASD_LOST,
        BLASD_FORKED, BLASD_UNSUPPORTED,      BLASD_OUT_OF_MEMORY, BLASD_LIMIT,
        BLASD_DENIED, BLASD_PROTOCOL_ERROR,   BLASD_DEVICE_ERROR,  BLASD_SYSTEM_ERROR,
    };
    static const int choices[][2] = {
        { BLASD_ROW_MAJOR, 101 }, { BLASD_COL_MAJOR, 102 },  { BLASD_NO_TRANS, 111 },
        { BLASD_TRANS, 112 },     { BLASD_CONJ_TRANS, 113 }, { BLASD_UPPER, 121 },
        { BLASD_LOWER, 122 },     { BLASD_NON_UNIT, 131 },   { BLASD_UNIT, 132 },
        { BLASD_LEFT, 141 },      { BLASD_RIGHT, 142 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT(statuses); i++) {
        assert_int_equal(statuses[i], i);
        assert_string_not_equal(blasd_strerror(statuses[i]), blasd_strerror((blasd_status)999));
    }
    for (size_t i = 0; i < COUNT(choices); i++)
        assert_int_equal(choices[i][0], choices[i][1]);
}

static void an_absent_daemon_is_named_with_the_remedy(void **state)
{
    blasd *b = *state;

    assert_int_equal(blasd_connect("/dev/null/socket", &b), BLASD_NO_DAEMON);
    assert_contains(blasd_last_error(NULL), "/dev/null/socket");
    assert_contains(blasd_last_error(NULL), "blasctl start");
    assert_ptr_equal(b, *state);
}

static void a_device_can_be_chosen(void **state)
{
    const int index = blasd_device_index(*state);
    blasd *b = NULL;

    assert_refused(blasd_connect_device(NULL, 99, &b), "no device 99");
    assert_refused(blasd_connect_device(NULL, -1, &b), "index");
    assert_ok(blasd_connect_device(getenv("BLASD_SOCKET"), index, &b));
    assert_int_equal(blasd_device_index(b), index);
    assert_string_equal(blasd_device_name(b), blasd_device_name(*state));
    blasd_disconnect(b);
}

static void a_wrong_argument_is_named_and_touches_nothing(void **state)
{
    const blasd_layout col = BLASD_COL_MAJOR;
    const blasd_transpose no = BLASD_NO_TRANS;
    const double a[4] = { 1, 2, 3, 4 }, before[4] = { 5, 6, 7, 8 };
    const int64_t calls = status_of("calls");
    double c[4] = { 5, 6, 7, 8 };
    blasd *b = *state;

    assert_refused(blasd_dgemm(b, 0, no, no, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2), "dgemm: layout");
    assert_refused(blasd_dgemm(b, col, no, 'N', 2, 2, 2, 1, a, 2, a, 2, 0, c, 2), "transb");
    assert_refused(blasd_dgemm(b, col, no, no, 2, -1, 2, 1, a, 2, a, 2, 0, c, 2), "dgemm: n");
    assert_refused(blasd_dgemm(b, col, no, no, 2, 2, 2, 1, a, 1, a, 2, 0, c, 2), "dgemm: lda");
    assert_refused(blasd_dgemm(b, col, no, no, 2, 2, 2, 1, a, 2, NULL, 2, 0, c, 2), "dgemm: b");
    assert_refused(blasd_dgemm(b, col, no, no, 2, 2, INT64_MAX, 1, a, 2, a, INT64_MAX, 0, c, 2),
                   "dgemm: ");
    assert_refused(blasd_dgemm(b, col, no, no, 2, 2, 2, 1, a, 2, a, 2, 0, c, INT64_MAX), "c");
    assert_refused(blasd_zgemm(b, col, no, no, 1, 1, 1, NULL, a, 1, a, 1, a, c, 1), "zgemm: alpha");
    assert_refused(blasd_ddot(b, 2, a, 1, a, 1, NULL), "ddot: result");
    assert_refused(blasd_copy(b, c, a, -1), "bytes");
    assert_refused(blasd_copy(b, c, NULL, 8), "from");
    assert_refused(blasd_copy_matrix(b, 2, 2, 8, c, 1, a, 2), "leading dimension");
    assert_refused(blasd_copy_matrix(b, 2, 2, INT64_MAX, c, 2, a, 2), "copy");
    assert_ok(blasd_sync(b));
    assert_memory_equal(c, before, sizeof c);
    assert_int_equal(status_of("calls"), calls);
}

static void null_is_an_error_or_nothing(void **state)
{
    double x = 1;
    void *memory;

    assert_refused(blasd_connect(NULL, NULL), "NULL");
    assert_refused(blasd_sync(NULL), "NULL");
    assert_refused(blasd_dscal(NULL, 1, 2, &x, 1), "NULL");
    assert_refused(blasd_alloc(NULL, BLASD_DEVICE, 8, &memory), "NULL");
    assert_refused(blasd_alloc(*state, BLASD_DEVICE, 8, NULL), "NULL");
    assert_ok(blasd_free(*state, NULL));
    assert_ok(blasd_copy(*state, NULL, NULL, 0));
    assert_ok(add_product(*state, 0, NULL, NULL, NULL, 1));
    blasd_disconnect(NULL);
}

static void indices_start_at_zero(void **state)
{
    const double x[] = { -7, 3, 7 };
    int64_t index = 99;

    assert_ok(blasd_idamax(*state, 3, x, 1, &index));
    assert_int_equal(index, 0);
    assert_ok(blasd_idamax(*state, 0, x, 1, &index));
    assert_int_equal(index, -1);
}

static void complex_numbers_come_by_address(void **state)
{
    const double alpha[] = { 0, 1 }, beta[] = { 2, 0 }, a[] = { 1, 2 }, x[] = { 3, 4 };
    double c[] = { 5, 6 };

    assert_ok(blasd_zgemm(*state, BLASD_ROW_MAJOR, BLASD_CONJ_TRANS, BLASD_NO_TRANS, 1, 1, 1, alpha,
                          a, 1, x, 1, beta, c, 1));
    assert_memory_equal(c, ((double[]){ 12, 23 }), sizeof c);
}

static void *fail_otherwise(void *b)
{
    const bool began_empty = !*blasd_last_error(b);

    blasd_copy(b, NULL, NULL, -1);
    return began_empty && strstr(blasd_last_error(b), "bytes") ? b : NULL;
}

static void each_thread_has_its_own_last_error(void **state)
{
    pthread_t thread;
    void *outcome;

    assert_refused(blasd_alloc(*state, 0, 8, &outcome), "kind");
    assert_int_equal(pthread_create(&thread, NULL, fail_otherwise, *state), 0);
    pthread_join(thread, &outcome);
    assert_non_null(outcome);
    assert_contains(blasd_last_error(*state), "kind");
}

static void one_element_is_updated_only_so_often(void **state)
{
    const double x = 1;
    double y = 0;

    assert_refused(blasd_daxpy(*state, (1 << 24) + 1, 1, &x, 0, &y, 0), "at most 2^24");
    assert_ok(blasd_daxpy(*state, 1000, 1, &x, 0, &y, 0));
    assert_true(y == 1000);
}

int test_arguments(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_numbers_stay),
        CONNECTED_TEST(an_absent_daemon_is_named_with_the_remedy),
        CONNECTED_TEST(a_device_can_be_chosen),
        CONNECTED_TEST(a_wrong_argument_is_named_and_touches_nothing),
        CONNECTED_TEST(null_is_an_error_or_nothing),
        CONNECTED_TEST(one_element_is_updated_only_so_often),
        CONNECTED_TEST(indices_start_at_zero),
        CONNECTED_TEST(complex_numbers_come_by_address),
        CONNECTED_TEST(each_thread_has_its_own_last_error),
    };

    return cmocka_run_group_tests_name("arguments", tests, NULL, NULL);
}
