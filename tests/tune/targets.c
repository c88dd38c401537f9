/* What a tune of LAPACK's routines and families works on. */
#include "daemon/params/lapack_families.h"
#include "daemon/tune/space.h"
#include "daemon/tune/target.h"
#include "protocol/routines/sample.h"
#include "tests/params/devices.h"
#include "tests/testing.h"

static struct params params;
static struct target_list list;
static struct use uses[MAX_USES];

static blasd_status choose(const struct device_info *device, const char *name,
                           struct tune_settings settings)
{
    json_t *names = name ? json_pack("[s]", name) : json_array();
    blasd_status status;
    struct error err;

    assert_int_equal(params_built_in(device, &params, &err), BLASD_OK);
    list = (struct target_list){ device, &params, &settings, .precisions = 1 << PREC_D };
    status = targets_choose(&list, names, uses, &err);
    list.settings = NULL;
    json_decref(names);
    return status;
}

static int targets_of(enum family_id family)
{
    int count = 0;

    for (int i = 0; i < list.count; i++)
        count += list.targets[i].cell.family == family;
    return count;
}

static void each_family_has_a_target_of_each_size(void **state)
{
    static const enum family_id lapack[] = { FAMILY_LU,        FAMILY_CHOLESKY,  FAMILY_QR,
                                             FAMILY_AUXILIARY, FAMILY_TWO_SIDED, FAMILY_SECULAR };

    (void)state;
    for (size_t i = 0; i < sizeof lapack / sizeof *lapack; i++) {
        assert_int_equal(choose(&hopper, families[lapack[i]]->name, (struct tune_settings){ 0 }),
                         BLASD_OK);
        assert_int_equal(list.count, SIZE_CLASS_COUNT);
        assert_int_equal(targets_of(lapack[i]), SIZE_CLASS_COUNT);
        assert_int_equal(choose(&processor, NULL, (struct tune_settings){ 0 }), BLASD_OK);
        assert_int_equal(targets_of(lapack[i]), SIZE_CLASS_COUNT);
    }
}

static void every_routine_can_be_tuned(void **state)
{
    (void)state;
    for (enum op op = 0; op < OP_COUNT; op++) {
        if (!is_lapack(op))
            continue;
        assert_int_equal(
            choose(&processor, routines[op].name, (struct tune_settings){ .m = 300, .n = 200 }),
            BLASD_OK);
        assert_int_equal(list.targets->problems->call.op, op);
        assert_int_equal(targets_of(FAMILY_AUXILIARY) > 0, op == OP_GELS);
    }
}

static void a_factorisation_gives_its_own_family_the_most_time(void **state)
{
    (void)state;
    assert_int_equal(choose(&hopper, "dgetrf", (struct tune_settings){ .n = 4096 }), BLASD_OK);
    assert_int_equal(list.targets[0].cell.family, FAMILY_LU);
    assert_int_equal(list.targets[0].cell.size, SIZE_LARGE);
    assert_true(list.targets[0].weight > list.targets[1].weight);
    assert_true(targets_of(FAMILY_GEMM) > 0);
}

static void a_reduction_is_timed_in_both_forms_and_without_vectors(void **state)
{
    const struct target *large = list.targets;

    (void)state;
    assert_int_equal(choose(&hopper, "two_sided", (struct tune_settings){ 0 }), BLASD_OK);
    assert_int_equal(large->problem_count, 2);
    for (int i = 0; i < large->problem_count; i++) {
        assert_int_equal(large->problems[i].call.op, i == 0 ? OP_SYEVD : OP_GESDD);
        assert_int_equal(large->problems[i].call.jobz, BLASD_NO_VECTORS);
        assert_int_equal(large->problems[i].call.n, 4096);
    }
}

static void gemv_is_not_tuned_where_it_takes_no_time(void **state)
{
    (void)state;
    assert_int_equal(choose(&hopper, "symv", (struct tune_settings){ 0 }), BLASD_OK);
    assert_int_equal(list.count, SIZE_CLASS_COUNT);
    assert_int_equal(targets_of(FAMILY_SYMV), SIZE_CLASS_COUNT);
    assert_int_equal(choose(&hopper, "syevd", (struct tune_settings){ .n = 300 }), BLASD_OK);
    assert_int_equal(targets_of(FAMILY_GEMV), 0);
    assert_int_equal(choose(&hopper, "spmv", (struct tune_settings){ .n = 300 }), BLASD_OK);
    assert_int_equal(targets_of(FAMILY_GEMV), 1);
}

static void observed_ranges_and_complex_problems_are_timed(void **state)
{
    struct tune_settings settings = { .observed = true };
    const struct target *t = list.targets;
    json_t *names = json_array();
    struct use seen[MAX_USES] = { { .call = sample_call(OP_SYEVR, PREC_Z, 300), .seconds = 1 } };
    struct error err;

    (void)state;
    seen->call.range = BLASD_BY_VALUE;
    seen->call.vu.re = 2;
    assert_int_equal(params_built_in(&hopper, &params, &err), BLASD_OK);
    list = (struct target_list){ &hopper, &params, &settings, .precisions = 1 << PREC_Z };
    assert_int_equal(targets_choose(&list, names, seen, &err), BLASD_OK);
    list.settings = NULL;
    json_decref(names);
    assert_int_equal(t->cell.family, FAMILY_TWO_SIDED);
    assert_int_equal(t->cell.precision, PREC_Z);
    assert_true(t->problems->call.vu.re == 2);
    assert_int_equal(targets_of(FAMILY_SECULAR), 1);
    while (t->cell.family != FAMILY_SECULAR)
        t++;
    assert_int_equal(t->cell.precision, PREC_D);
}

static void observed_calls_are_timed_unless_an_operand_is_empty(void **state)
{
    (void)state;
    uses[0] = (struct use){ .call = sample_call(OP_POSV, PREC_D, 700), .seconds = 1 };
    uses[1] = (struct use){ .call = sample_call(OP_GESV, PREC_D, 700), .seconds = 1 };
    uses[1].call.nrhs = 0;
    assert_int_equal(choose(&hopper, NULL, (struct tune_settings){ .observed = true }), BLASD_OK);
    assert_int_equal(list.targets[0].cell.family, FAMILY_CHOLESKY);
    assert_int_equal(list.targets[0].problems->call.nrhs, 700);
    assert_int_equal(targets_of(FAMILY_LU), 0);
}

static double constant_speed(void *context, enum family_id family, const struct tuning *tuning)
{
    (void)context, (void)family, (void)tuning;
    return 1;
}

static void the_search_never_turns_waiting_on(void **state)
{
    (void)state;
    for (int resident = 0; resident < 2; resident++) {
        const struct tuning start = { { [PANEL_RESIDENT] = resident } };
        struct point earlier_winner = { .tuning = { { [PANEL_RESIDENT] = 1 } } };
        struct space space = { .estimate_speed = constant_speed };
        struct error err;

        assert_int_equal(space_add(&space, FAMILY_LU, &start, &err), BLASD_OK);
        assert_int_equal(space.regions->axes[PANEL_RESIDENT].count, 1 + resident);
        assert_int_equal(space.regions->axes[PANEL_RESIDENT].values[0], 0);
        assert_int_equal(space_accepts(&space, &earlier_winner), resident);
        space_release(&space);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_family_has_a_target_of_each_size),
        cmocka_unit_test(every_routine_can_be_tuned),
        cmocka_unit_test(a_factorisation_gives_its_own_family_the_most_time),
        cmocka_unit_test(a_reduction_is_timed_in_both_forms_and_without_vectors),
        cmocka_unit_test(gemv_is_not_tuned_where_it_takes_no_time),
        cmocka_unit_test(observed_ranges_and_complex_problems_are_timed),
        cmocka_unit_test(observed_calls_are_timed_unless_an_operand_is_empty),
        cmocka_unit_test(the_search_never_turns_waiting_on),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
