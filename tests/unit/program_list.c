/* The list of the drop-in's programs is complete and in order. Planning needs no real device. */
#include "daemon/dispatch/program_list.h"

#include <math.h>

#include "daemon/exec/rates.h"
#include "daemon/params/gemm_families.h"
#include "protocol/util/util.h"
#include "tests/params/devices.h"
#include "tests/testing.h"

enum { CALLS = 40000, LARGEST_SIDE = 12000 };

static const struct device_info generic_gpu = {
    .name = "Some GPU",
    .type = "gpu",
    .has_double = true,
    .compute_units = 40,
    .max_group_size = 256,
    .max_group_dim = { 256, 256 },
    .local_bytes = 64 * KIB,
    .max_alloc_bytes = 1 << 30,
};

static struct params params;
static struct program_list list;

static int64_t below(int64_t limit)
{
    return random() % limit;
}

/* Each power of 2 is as likely as the next, so many shapes are thin. */
static int64_t draw_size(int64_t largest, int64_t multiple)
{
    return round_up((int64_t)pow((double)largest, (double)below(1001) / 1000), multiple);
}

static int64_t draw_integer(const struct call *call, enum param p, int64_t multiple)
{
    switch (p) {
    case P_LAYOUT:
        return below(2) ? BLASD_ROW_MAJOR : BLASD_COL_MAJOR;
    case P_SIDE:
        return below(2) ? BLASD_LEFT : BLASD_RIGHT;
    case P_UPLO:
        return below(2) ? BLASD_LOWER : BLASD_UPPER;
    case P_DIAG:
        return below(2) ? BLASD_UNIT : BLASD_NON_UNIT;
    case P_TRANS:
    case P_TRANSA:
    case P_TRANSB:
        return BLASD_NO_TRANS + below(3);
    case P_JOBZ:
    case P_JOBU:
    case P_JOBVT:
        return BLASD_NO_VECTORS + below(is_svd(call->op) ? 4 : 2);
    case P_RANGE:
        return BLASD_ALL_VALUES + below(3);
    case P_ITYPE:
        return 1 + below(3);
    case P_IL:
        return 1 + below(call->n + 1);
    case P_IU:
        return call->il + below(max64(call->n - call->il, 0) + 1);
    case P_INCX:
    case P_INCY:
        return below(2) ? 1 : 2 * below(4) - 3;
    case P_BATCH_COUNT:
        return draw_size(
            clamp64(LARGEST_SIDE * LARGEST_SIDE / (1 + call->m * call->n), 2, LARGEST_SIDE), 1);
    default:
        break;
    }
    if (param_is(p, KINDS_STRIDE))
        return max64(sample_dense_stride(call, p), 1) + (below(4) ? 0 : below(9));
    if (below(50) == 0)
        return 0;
    return below(3) ? draw_size(LARGEST_SIDE, multiple) : round_up(below(LARGEST_SIDE), multiple);
}

/* A multiple of 128 is also what the client makes the width of a panel. */
static struct call draw_call(enum op op, enum precision precision)
{
    static const int64_t multiples[] = { 1, 4, 4, 128 };
    const bool mixed = below(2);
    const int64_t multiple = multiples[below(COUNT(multiples))];
    struct call call = { .op = op, .precision = precision };

    for (const enum param *p = routines[op].params; *p; p++) {
        const int64_t own = mixed ? multiples[below(COUNT(multiples))] : multiple;

        if (param_is(*p, KINDS_INTEGER))
            call_set_integer(&call, *p, draw_integer(&call, *p, own));
        else if (param_is(*p, KIND_SCALAR))
            call_set_scalar(&call, *p, (struct scalar){ (double)below(8) / 2, 0 });
    }
    return call;
}

/* Returns how many programs of the list it takes to hold all of the call's. */
static int programs_needed(const struct device_info *device, const struct call *call,
                           const int64_t offsets[MAX_OPERANDS])
{
    char what[128], name[PROGRAM_TEXT_SIZE];
    struct error err;
    struct plan plan;
    int needed = 0;

    if (plan_call(&plan, call, offsets, device, &params, &err))
        fail_msg("%s", err.text);
    for (const struct program_key *key = plan.keys; key < plan.keys + plan.key_count; key++) {
        int place = 0;

        while (place < list.count && memcmp(&list.keys[place], key, sizeof *key) != 0)
            place++;
        if (place == list.count) {
            call_describe(call, what, sizeof what);
            program_key_describe(key, name);
            fail_msg("%s needs %s, which is not listed", what, name);
        }
        needed = (int)max64(needed, place + 1);
    }
    plan_release(&plan);
    return needed;
}

static bool is_sent_by_dropin(enum op op, enum precision precision)
{
    return routine_is_standard(&routines[op], precision) ||
           ((op == OP_GEMM_STRIDED_BATCHED || is_lapack(op)) && precision != PREC_H);
}

/* Half of the calls are products, which have most of the programs. */
static void check_random_calls(const struct device_info *device)
{
    list_dropin_programs(device, &params, &list);
    assert_in_range(list.count, 1, MAX_LISTED_PROGRAMS - 1);
    srandom(1);
    for (int made = 0; made < CALLS;) {
        const enum op product = below(3) ? OP_GEMM_STRIDED_BATCHED : OP_GEMM;
        const enum op op = below(2) ? product : (enum op)below(OP_COUNT);
        const enum precision precision = (enum precision)below(PREC_COUNT);
        int64_t offsets[MAX_OPERANDS] = { 0 };
        struct error err;

        if (!is_sent_by_dropin(op, precision))
            continue;

        const struct call call = draw_call(op, precision);

        /* A spectral routine has launches for each column, and takes long to plan. */
        if (call_check(&call, &err) ||
            (is_spectral(op) && below(call_dim(&call, routines[op].steps) + 1) > 100))
            continue;
        /* A panel may begin anywhere in an operand that was uploaded whole. */
        for (int i = 0; i < routine_operand_count(&routines[op]); i++)
            if (below(8) == 0)
                offsets[i] = below(8) * precision_size(call_operand_precision(&call, i));
        programs_needed(device, &call, offsets);
        made++;
    }
}

static void use_built_in(const struct device_info *device)
{
    struct error err;

    assert_int_equal(params_built_in(device, &params, &err), BLASD_OK);
}

static void built_in_values_need_only_listed_programs(void **state)
{
    (void)state;
    use_built_in(&hopper);
    check_random_calls(&hopper);
    use_built_in(&generic_gpu);
    check_random_calls(&generic_gpu);
}

/* The small class gets a core that needs its operands transposed, by a program of any class. */
static void so_do_values_that_differ_by_class(void **state)
{
    (void)state;
    use_built_in(&hopper);
    for (enum precision p = 0; p < PREC_COUNT; p++) {
        int *tiled = params.tuning[FAMILY_GEMM_TILED][p][SIZE_SMALL].value;

        params.tuning[FAMILY_GEMM][p][SIZE_SMALL].value[GEMM_CORE] = CORE_TILED;
        tiled[TILED_SA] = tiled[TILED_SB] = 0;
        for (int size = 0; size < SIZE_CLASS_COUNT; size++) {
            params.tuning[FAMILY_TRANSPOSE][p][size].value[TRANSPOSE_WPT] = 1 << size;
            params.tuning[FAMILY_COPY][p][size].value[COPY_WPTY] = 1 << size;
        }
    }
    check_random_calls(&hopper);
}

static void check_order(const struct device_info *device)
{
    static const int64_t offsets[MAX_OPERANDS];
    int level_1 = 0;

    use_built_in(device);
    list_dropin_programs(device, &params, &list);
    for (int64_t n = 128; n <= 8192; n += 8) {
        struct call call = sample_call(OP_GEMM, PREC_D, n);

        assert_in_range(programs_needed(device, &call, offsets), 1, FIRST_PROGRAMS);
        call.n = 256; /* a panel */
        assert_in_range(programs_needed(device, &call, offsets), 1, FIRST_PROGRAMS);
    }
    for (enum precision p = 0; p < PREC_COUNT; p++) {
        const struct call call = measuring_call(device, p);

        if (p != PREC_H)
            assert_in_range(programs_needed(device, &call, offsets), 1, list.count / 2);
    }
    for (const struct program_key *key = list.keys; key < list.keys + list.count; key++) {
        const bool is_level_1 = key->family == FAMILY_MAP || key->family == FAMILY_REDUCE;

        assert_int_not_equal(key->precision, PREC_H);
        assert_int_not_equal(key->family, FAMILY_IMAGE);
        assert_true(is_level_1 || level_1 == 0);
        level_1 += is_level_1;
    }
    assert_int_not_equal(level_1, 0);
}

static void dgemm_comes_first_and_level_1_last(void **state)
{
    (void)state;
    check_order(&hopper);
    check_order(&generic_gpu);
}

static void precisions_that_the_dropin_withholds_are_left_out(void **state)
{
    struct device_info device = generic_gpu;

    (void)state;
    use_built_in(&device);
    for (int lacks_double = 0; lacks_double < 2; lacks_double++) {
        device.has_double = !lacks_double;
        device.flushes_denormals = !lacks_double;
        list_dropin_programs(&device, &params, &list);
        assert_int_not_equal(list.count, 0);
        for (int i = 0; i < list.count; i++)
            assert_int_equal(precision_is_double(list.keys[i].precision), device.has_double);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(built_in_values_need_only_listed_programs),
        cmocka_unit_test(so_do_values_that_differ_by_class),
        cmocka_unit_test(dgemm_comes_first_and_level_1_last),
        cmocka_unit_test(precisions_that_the_dropin_withholds_are_left_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
