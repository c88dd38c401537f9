/* What a call's transfers are made of. None of this needs a daemon. */
#include "client/staging/execute.h"
#include "client/staging/transfer_plan.h"
#include "protocol/routines/sample.h"
#include "tests/testing.h"

static void a_matrix_that_is_passed_twice_goes_up_once(void **state)
{
    enum { N = 2048 };
    const int64_t bytes = (int64_t)N * N * sizeof(double);
    char *a = malloc((size_t)bytes), *other = malloc((size_t)bytes), *c = malloc((size_t)bytes);
    static struct blasd b = { .has_double = true };
    struct call call = sample_call(OP_GEMM, PREC_D, N);
    struct error err;
    struct task task;

    (void)state;
    for (call.transb = BLASD_NO_TRANS; call.transb <= BLASD_TRANS; call.transb++) {
        assert_int_equal(task_prepare(&task, &b, &call, (void *[MAX_OPERANDS]){ a, a, c }, &err),
                         BLASD_OK);
        assert_int_equal(task.staged_bytes, 2 * bytes);
        assert_true(task.panels > 1);
        assert_int_equal(
            task_prepare(&task, &b, &call, (void *[MAX_OPERANDS]){ a, other, c }, &err), BLASD_OK);
        assert_int_equal(task.staged_bytes, 3 * bytes);
    }
    free(a);
    free(other);
    free(c);
}

static void a_ring_grows_only_with_the_traffic_that_repays_it(void **state)
{
    static struct blasd b;
    int sizes = 0;

    (void)state;
    assert_int_equal(transfer_ring_bytes(&b, 2 * MIB), MIB);
    assert_int_equal(transfer_ring_bytes(&b, 96 * MIB), FIRST_RING_BYTES);
    assert_int_equal(transfer_ring_bytes(&b, 600 * MIB), 16 * MIB);
    for (; b.ring_traffic < 10 * GIB; b.ring_traffic += 96 * MIB) {
        const int64_t ring = transfer_ring_bytes(&b, 96 * MIB);

        assert_in_range(ring, b.ring_bytes, (b.ring_traffic + 96 * MIB) / 24);
        sizes += ring > b.ring_bytes;
        b.ring_bytes = ring;
    }
    assert_int_equal(sizes, 3);
    assert_int_equal(b.ring_bytes, 48 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_that_is_passed_twice_goes_up_once),
        cmocka_unit_test(a_ring_grows_only_with_the_traffic_that_repays_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
