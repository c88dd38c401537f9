/* Every row of the routine table keeps the rules that the code which reads it relies on. */
#include "daemon/plan/batch_table.h"
#include "protocol/routines/reference/definition.h"
#include "protocol/routines/sample.h"
#include "tests/testing.h"

static void operands_are_listed_in_argument_order(void **state)
{
    (void)state;
    for (const struct routine *r = routines; r < routines + OP_COUNT; r++) {
        int count = 0;

        for (const enum param *p = r->params; *p; p++) {
            if (param_is(*p, KIND_OPERAND))
                assert_int_equal(r->operands[count++].param, *p);
            if (param_is(*p, KINDS_STRIDE | KIND_OFFSET_LIST))
                assert_int_equal(routine_operand(r, *p), count - 1);
        }
        assert_int_equal(routine_operand_count(r), count);
    }
}

static void assert_takes(const struct routine *r, enum param p, unsigned kinds)
{
    assert_true(!p || (routine_position(r, p) && param_is(p, kinds)));
}

static void operands_name_only_their_routines_parameters(void **state)
{
    (void)state;
    for (const struct routine *r = routines; r < routines + OP_COUNT; r++)
        for (int i = 0; i < routine_operand_count(r); i++) {
            const struct operand_spec *o = &r->operands[i];
            const bool vector = o->storage == STORAGE_VECTOR;

            assert_takes(r, o->stride, vector ? KIND_INCREMENT : KIND_LEADING_DIMENSION);
            assert_takes(r, o->trans, KIND_CHOICE);
            assert_takes(r, o->factor, KIND_SCALAR);
            assert_takes(r, o->item_stride, KIND_ITEM_STRIDE);
            if (!vector)
                assert_int_equal(!!o->stride,
                                 o->storage == STORAGE_FULL || o->storage == STORAGE_BAND);
            if (r->flags & LISTED)
                assert_true(o->offsets && routine_position(r, o->offsets) &&
                            i < MAX_LISTED_OPERANDS);
        }
}

static void flags_suit_their_rows(void **state)
{
    (void)state;
    for (enum op op = 0; op < OP_COUNT; op++) {
        const struct routine *r = &routines[op];

        if (r->flags & (REDO_BY_COLUMNS | COLUMN_PANELS | SPLITS_ANY_LOOP))
            assert_int_not_equal(routine_sole_output(r), NO_OPERAND);
        assert_int_equal(!(r->flags & BATCHED), !routine_position(r, P_BATCH_COUNT));
        assert_true(routine_loop_count(r) > 0 && r->terms);
        assert_true(definition_exists(op) || routine_finds_index(r) || r->steps != DIM_ONE);
    }
}

static void sample_calls_are_valid(void **state)
{
    (void)state;
    for (enum op op = 0; op < OP_COUNT; op++)
        for (enum precision p = 0; p < PREC_COUNT; p++)
            for (int64_t n = 1; n <= 4 && precision_in(p, routines[op].precisions); n++) {
                const struct call call = sample_call(op, p, n);
                struct error err;

                if (call_check(&call, &err))
                    fail_msg("%s", err.text);
            }
}

static void costs_count_shared_operands_and_dependent_steps(void **state)
{
    struct call batch = sample_call(OP_GEMM_STRIDED_BATCHED, PREC_D, 10);
    struct call trsm = sample_call(OP_TRSM, PREC_D, 10), axpy = sample_call(OP_AXPY, PREC_D, 10);

    (void)state;
    batch.batch_count = 5;
    batch.stride_a = 0;
    assert_true(call_traffic(&batch) == (1 + 5 + 2 * 5) * 800);
    assert_true(call_cost(&batch).bytes == (5 + 5 + 2 * 5) * 800);
    assert_true(call_cost(&batch).flops == 5 * 2000 && call_cost(&batch).steps == 0);

    trsm.n = 7;
    assert_true(call_cost(&trsm).steps == 10);
    trsm.side = BLASD_RIGHT;
    assert_true(call_cost(&trsm).steps == 7);
    trsm.alpha.re = 0;
    assert_true(call_cost(&trsm).steps == 0);

    assert_true(call_cost(&axpy).steps == 0);
    axpy.incy = 0;
    assert_true(call_cost(&axpy).steps == 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands_are_listed_in_argument_order),
        cmocka_unit_test(operands_name_only_their_routines_parameters),
        cmocka_unit_test(flags_suit_their_rows),
        cmocka_unit_test(sample_calls_are_valid),
        cmocka_unit_test(costs_count_shared_operands_and_dependent_steps),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
