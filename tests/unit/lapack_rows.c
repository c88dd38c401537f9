/* The operands, costs and wire form that follow from LAPACK's rows. */
#include "protocol/routines/sample.h"
#include "protocol/util/util.h"
#include "tests/unit/rows.h"

enum { GESV_A, GESV_IPIV, GESV_B, GESV_INFO };
enum { GELS_A, GELS_B, GELS_INFO };
enum { ORMQR_A, ORMQR_TAU, ORMQR_C };

static struct call solve(enum op op, int64_t n, int64_t nrhs)
{
    return sample_from_model(&(struct call){ op, PREC_Z, .n = n, .nrhs = nrhs });
}

static void each_output_has_its_own_type_and_extent(void **state)
{
    struct call call = solve(OP_GESV, 10, 3);

    (void)state;
    call.lda = 12;
    assert_operand(&call, GESV_A, ACCESS_UPDATE, (9 * 12 + 10) * 16);
    assert_operand(&call, GESV_IPIV, ACCESS_WRITE, 10 * 4);
    assert_operand(&call, GESV_B, ACCESS_UPDATE, 10 * 3 * 16);
    assert_operand(&call, GESV_INFO, ACCESS_WRITE, 4);
    assert_operand(&call, GESV_INFO + 1, ACCESS_NONE, 0);
    assert_int_equal(routine_sole_output(&routines[OP_GESV]), NO_OPERAND);
}

static void info_is_written_when_there_is_no_work(void **state)
{
    const struct call empty = solve(OP_GESV, 0, 3), only_factor = solve(OP_GESV, 10, 0);
    const struct call without_info = solve(OP_GETRS, 10, 0);

    (void)state;
    assert_operand(&empty, GESV_A, ACCESS_NONE, 0);
    assert_operand(&empty, GESV_IPIV, ACCESS_NONE, 0);
    assert_operand(&empty, GESV_B, ACCESS_NONE, 0);
    assert_operand(&empty, GESV_INFO, ACCESS_WRITE, 4);
    assert_false(call_is_noop(&empty));
    assert_operand(&only_factor, GESV_A, ACCESS_UPDATE, 10 * 10 * 16);
    assert_operand(&only_factor, GESV_B, ACCESS_NONE, 0);
    assert_true(call_is_noop(&without_info));
}

static void gels_has_room_for_the_longer_of_b_and_x(void **state)
{
    (void)state;
    for (int64_t m = 3; m <= 7; m += 4) {
        struct call call =
            sample_from_model(&(struct call){ OP_GELS, PREC_Z, .m = m, .n = 10 - m, .nrhs = 2 });

        assert_operand(&call, GELS_A, ACCESS_UPDATE, 21 * 16);
        assert_operand(&call, GELS_B, ACCESS_UPDATE, 7 * 2 * 16);
        call.nrhs = 0;
        assert_operand(&call, GELS_A, ACCESS_NONE, 0);
        assert_operand(&call, GELS_INFO, ACCESS_WRITE, 4);
        call.ldb = 6;
        assert_refused(&call, "ldb (argument 9) is 6; it must be at least 7");
    }
}

static void reflectors_are_as_long_as_their_side(void **state)
{
    (void)state;
    for (int64_t side = BLASD_LEFT; side <= BLASD_RIGHT; side++) {
        const struct call call = sample_from_model(
            &(struct call){ OP_ORMQR, PREC_D, .side = side, .m = 7, .n = 5, .k = 3 });

        assert_operand(&call, ORMQR_A, ACCESS_READ, (side == BLASD_LEFT ? 7 : 5) * 3 * 8);
        assert_operand(&call, ORMQR_TAU, ACCESS_READ, 3 * 8);
        assert_operand(&call, ORMQR_C, ACCESS_UPDATE, 7 * 5 * 8);
    }
}

static void the_cost_comes_from_the_row(void **state)
{
    const struct call call = solve(OP_GESV, 30, 2);
    const struct cost cost = call_cost(&call);

    (void)state;
    assert_int_equal(call_size(&call), 30 * 30 * 30);
    assert_true(cost.flops == 4 * 2 * 30 * 30 * (10 + 2));
    assert_true(cost.bytes == 2 * 16 * (30 * 30 + 30 * 2) + 30 * 4 + 4);
    assert_true(cost.steps == 30 * routines[OP_GESV].step_length);
}

/* In units of n^3 / 3, when all sizes are n. */
static void operation_counts_are_the_textbooks(void **state)
{
    static const int thirds[OP_COUNT] = {
        [OP_GETRF] = 2,  [OP_GETRS] = 6,  [OP_GESV] = 8,   [OP_GETRI] = 4, [OP_POTRF] = 1,
        [OP_POTRS] = 6,  [OP_POSV] = 7,   [OP_POTRI] = 2,  [OP_TRTRS] = 3, [OP_TRTRI] = 1,
        [OP_GEQRF] = 4,  [OP_ORGQR] = 4,  [OP_ORMQR] = 6,  [OP_GELS] = 13, [OP_SYEVD] = 14,
        [OP_SYEV] = 14,  [OP_SYEVR] = 14, [OP_SYGVD] = 21, [OP_SYGV] = 21, [OP_GESDD] = 28,
        [OP_GESVD] = 28, [OP_GELSD] = 32,
    };

    (void)state;
    for (enum op op = 0; op < OP_COUNT; op++) {
        const struct call real = sample_call(op, PREC_D, 30), complex = sample_call(op, PREC_Z, 30);

        assert_int_equal(thirds[op] > 0, is_lapack(op));
        if (thirds[op] > 0) {
            assert_float_equal(call_cost(&real).flops, thirds[op] * 9000, 0.01);
            assert_float_equal(call_cost(&complex).flops, 4 * thirds[op] * 9000, 0.01);
            assert_true(call_cost(&real).steps >= 30);
        }
    }
}

static void a_call_survives_the_wire(void **state)
{
    const struct call sent = solve(OP_GESV, 7, 3);
    const struct place places[MAX_OPERANDS] = { { 1, 0 }, { 2, 8 }, { 3, 16 }, { 4, 4 } };
    static const char *const keys[] = { "a", "ipiv", "b", "info" };

    (void)state;
    assert_survives_the_wire(&sent, places, keys, COUNT(keys));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_output_has_its_own_type_and_extent),
        cmocka_unit_test(info_is_written_when_there_is_no_work),
        cmocka_unit_test(gels_has_room_for_the_longer_of_b_and_x),
        cmocka_unit_test(reflectors_are_as_long_as_their_side),
        cmocka_unit_test(the_cost_comes_from_the_row),
        cmocka_unit_test(operation_counts_are_the_textbooks),
        cmocka_unit_test(a_call_survives_the_wire),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
