/* Ordinary, shared and device memory. */
#include <errno.h>
#include <unistd.h>

#include "tests/unit/api/support.h"

enum { DOUBLE = sizeof(double) };

static void operands_may_be_in_any_mix_of_memory(void **state)
{
    /* One size fits in a single round trip; the other moves in chunks. */
    static const int64_t sizes[] = { 33, 301 };
    const int64_t calls = status_of("calls");

    for (size_t s = 0; s < COUNT(sizes); s++)
        for (int mix = 0; mix < 27; mix++)
            if (!multiplies_right(*state, sizes[s], (int[]){ mix % 3, mix / 3 % 3, mix / 9 }, mix))
                fail_msg("wrong for n = %d, mix %d", (int)sizes[s], mix);
    assert_true(status_reaches("calls", calls + 27 * (int64_t)COUNT(sizes)));
}

static void a_product_in_panels_counts_as_one_call(void **state)
{
    const int64_t calls = status_of("calls");

    for (int kind = 0; kind < KIND_COUNT; kind++)
        assert_true(multiplies_right(*state, 1100, (int[]){ ORDINARY, kind, kind }, kind));
    assert_true(status_reaches("calls", calls + KIND_COUNT));
}

/*
 * Panels are downloaded while later ones are uploaded, both when C is read (beta = 1) and when not.
 */
static void many_panels_pass_each_other(void **state)
{
    enum { M = 1200, N = 8000 };
    double a[M], *x = new_doubles(*state, ORDINARY, N);

    for (int kind = ORDINARY; kind <= BLASD_SHARED; kind++) {
        double *c = new_doubles(*state, kind, (int64_t)M * N);

        for (int i = 0; i < M * N; i++)
            c[i] = a[i % M] = x[i / M] = i;
        for (int beta = 1; beta >= 0; beta--) {
            assert_ok(blasd_dgemm(*state, BLASD_COL_MAJOR, BLASD_NO_TRANS, BLASD_NO_TRANS, M, N, 1,
                                  1, a, M, x, 1, beta, c, M));
            for (int i = 0; i < M * N; i++)
                if (c[i] != a[i % M] * x[i / M] + beta * i)
                    fail_msg("kind %d, beta %d: element %d is wrong", kind, beta, i);
        }
        free_doubles(*state, kind, c);
    }
    free(x);
}

static void copy_through(blasd *b, int first, int second, int64_t rows, int64_t cols)
{
    const int64_t count = (rows + 2) * cols + 2;
    double *given = new_doubles(b, ORDINARY, count), *got = new_doubles(b, ORDINARY, count);
    double *from = new_doubles(b, first, count), *to = new_doubles(b, second, count);

    for (int64_t i = 0; i < count; i++)
        given[i] = (double)i + 1;
    assert_ok(blasd_copy(b, from, given, count * DOUBLE));
    assert_ok(blasd_copy(b, to, got, count * DOUBLE));
    assert_ok(blasd_copy_matrix(b, rows, cols, DOUBLE, to + 3, rows + 2, from, rows + 1));
    assert_ok(blasd_copy(b, got, to, count * DOUBLE));
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = -1; i <= rows; i++)
            if (got[3 + i + j * (rows + 2)] != (i < 0 || i == rows ? 0 : given[i + j * (rows + 1)]))
                fail_msg("from kind %d to %d: (%d, %d) is wrong", first, second, (int)i, (int)j);
    free_doubles(b, first, from);
    free_doubles(b, second, to);
    free(given);
    free(got);
}

static void copies_go_between_any_two_kinds_and_spare_the_padding(void **state)
{
    static const int64_t shapes[][2] = { { 5, 3 }, { 1, 40000 }, { 700, 500 }, { 600000, 2 } };

    for (size_t s = 0; s < COUNT(shapes); s++)
        for (int pair = 0; pair < KIND_COUNT * KIND_COUNT; pair++)
            copy_through(*state, pair % KIND_COUNT, pair / KIND_COUNT, shapes[s][0], shapes[s][1]);
}

static void a_copy_may_overlap(void **state)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        double *x = new_doubles(*state, kind, 4), values[] = { 1, 2, 3, 4 };

        assert_ok(blasd_copy(*state, x, values, sizeof values));
        assert_ok(blasd_copy(*state, x + 1, x, 3 * DOUBLE));
        assert_ok(blasd_copy(*state, values, x, sizeof values));
        assert_memory_equal(values, ((double[]){ 1, 1, 2, 3 }), sizeof values);
        free_doubles(*state, kind, x);
    }
}

static void a_result_is_an_operand_like_any_other(void **state)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        double *result = new_doubles(*state, kind, 3), values[] = { 1, 2, 3 };

        assert_ok(blasd_copy(*state, result, values, sizeof values));
        assert_ok(blasd_ddot(*state, 3, values, 1, values, 1, result + 1));
        assert_ok(blasd_copy(*state, values, result, sizeof values));
        assert_memory_equal(values, ((double[]){ 1, 14, 3 }), sizeof values);
        free_doubles(*state, kind, result);
    }
}

static void device_addresses_are_inaccessible(void **state)
{
    double *x = new_doubles(*state, BLASD_DEVICE, 2), y[2] = { 0 };

    assert_int_equal(getentropy(x, 1), -1);
    assert_int_equal(errno, EFAULT);
    assert_refused(blasd_zscal(*state, 1, x, y, 1), "alpha");
    free_doubles(*state, BLASD_DEVICE, x);
}

static void an_overrun_is_an_error(void **state)
{
    double ordinary[17] = { 0 };
    blasd *b = *state;

    for (int kind = BLASD_SHARED; kind <= BLASD_DEVICE; kind++) {
        double *x = new_doubles(b, kind, 16);

        assert_refused(add_product(b, 4, ordinary, ordinary, x + 1, 4), "dgemm: c");
        assert_refused(add_product(b, 4, x - 1, ordinary, ordinary, 4), "dgemm: a");
        assert_refused(blasd_dscal(b, 2, 2, x, 16), "dscal: x");
        assert_refused(blasd_dscal(b, 1, 2, x + 16, 1), "dscal: x");
        assert_refused(blasd_copy(b, x, ordinary, 16 * DOUBLE + 1), "to");
        assert_refused(blasd_copy(b, ordinary, x, 16 * DOUBLE + 1), "from");
        assert_ok(blasd_copy(b, x, ordinary, 16 * DOUBLE));
        free_doubles(b, kind, x);
    }
}

static void another_connections_memory_is_an_error(void **state)
{
    for (int kind = BLASD_SHARED; kind <= BLASD_DEVICE; kind++) {
        blasd *other;
        double *x;

        assert_ok(blasd_connect(NULL, &other));
        x = new_doubles(other, kind, 1);
        assert_refused(blasd_dscal(*state, 1, 2, x, 1), "another connection");
        assert_refused(blasd_free(*state, x), "another connection");
        blasd_disconnect(other);
        assert_refused(blasd_dscal(*state, 1, 2, x, 1), "has ended");
        assert_ok(blasd_free(NULL, x));
    }
}

static void wrong_allocations_and_frees_are_errors(void **state)
{
    double *x = new_doubles(*state, BLASD_DEVICE, 2), ordinary;
    void *memory = &ordinary;

    assert_refused(blasd_free(*state, &ordinary), "not from blasd_alloc");
    assert_refused(blasd_free(*state, x + 1), "not from blasd_alloc");
    assert_ok(blasd_free(*state, x));
    assert_refused(blasd_free(*state, x), "already freed");
    for (int kind = BLASD_SHARED; kind <= BLASD_DEVICE; kind++) {
        assert_refused(blasd_alloc(*state, kind, -1, &memory), "bytes");
        assert_int_equal(blasd_alloc(*state, kind, INT64_MAX, &memory), BLASD_OUT_OF_MEMORY);
        assert_ptr_equal(memory, &ordinary);
    }
    assert_ok(blasd_alloc(*state, BLASD_SHARED, 0, &memory));
    assert_ok(blasd_free(*state, memory));
}

static void new_device_memory_holds_nothing_of_another_clients(void **state)
{
    enum { N = 4096 };
    static double values[N];
    blasd *other;
    double *x;

    for (int i = 0; i < N; i++)
        values[i] = 42;
    assert_ok(blasd_connect(NULL, &other));
    x = new_doubles(other, BLASD_DEVICE, N);
    assert_ok(blasd_copy(other, x, values, sizeof values));
    free_doubles(other, BLASD_DEVICE, x);
    assert_ok(blasd_sync(other));
    blasd_disconnect(other);

    x = new_doubles(*state, BLASD_DEVICE, N);
    assert_ok(blasd_copy(*state, values, x, sizeof values));
    for (int i = 0; i < N; i++)
        assert_true(values[i] != 42);
    free_doubles(*state, BLASD_DEVICE, x);
}

int test_memory(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTED_TEST(operands_may_be_in_any_mix_of_memory),
        CONNECTED_TEST(a_product_in_panels_counts_as_one_call),
        CONNECTED_TEST(many_panels_pass_each_other),
        CONNECTED_TEST(copies_go_between_any_two_kinds_and_spare_the_padding),
        CONNECTED_TEST(a_copy_may_overlap),
        CONNECTED_TEST(a_result_is_an_operand_like_any_other),
        CONNECTED_TEST(device_addresses_are_inaccessible),
        CONNECTED_TEST(an_overrun_is_an_error),
        CONNECTED_TEST(another_connections_memory_is_an_error),
        CONNECTED_TEST(wrong_allocations_and_frees_are_errors),
        CONNECTED_TEST(new_device_memory_holds_nothing_of_another_clients),
    };

    return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
