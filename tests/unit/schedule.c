/* How products are spread over an H100. Planning needs only a description of the device. */
#include "daemon/blas/pack.h"
#include "daemon/dispatch/program_list.h"
#include "daemon/params/gemm_families.h"
#include "daemon/plan/plan.h"
#include "protocol/util/util.h"
#include "tests/testing.h"

static const struct device_info h100 = {
    .name = "NVIDIA H100 80GB HBM3",
    .type = "gpu",
    .architecture = "SM9.0",
    .nvidia_sm = 90,
    .has_double = true,
    .compute_units = 132,
    .max_group_size = 1024,
    .max_group_dim = { 1024, 1024 },
    .local_bytes = 224 * KIB,
};

/* The most depth that one launch gives to a work-group. */
enum { PASS_DEPTH = 8192 };

static struct params params;

struct outcome {
    int tile_elements;
    int64_t tiles, slices, workspace_bytes;
};

/* For a square C in double precision. */
static struct outcome planned(enum op op, int64_t n, int64_t depth)
{
    static const int64_t offsets[MAX_OPERANDS];
    struct call call = sample_call(op, PREC_D, n);
    struct error err;
    struct plan plan;

    call.k = depth;
    if (op == OP_GEMM)
        call.ldb = depth;
    assert_int_equal(plan_call(&plan, &call, offsets, &h100, &params, &err), BLASD_OK);

    const int *v = plan.keys[0].tuning.value;
    const int64_t *groups = plan.launches[0].grid.groups;
    const struct outcome outcome = { v[MMA_TILE_M] * v[MMA_TILE_N], groups[0], groups[1],
                                     plan.workspace_bytes };

    assert_int_equal(plan.keys[0].family, FAMILY_GEMM_MMA);
    assert_int_equal(plan.launch_count,
                     ceil_div(depth, outcome.slices * PASS_DEPTH) + (outcome.slices > 1));
    plan_release(&plan);
    return outcome;
}

static void built_in_values_keep_the_rules(void **state)
{
    struct error err;

    (void)state;
    for (int f = 0; f < FAMILY_COUNT; f++)
        for (int p = 0; p < PREC_COUNT; p++)
            for (int size = 0; size < SIZE_CLASS_COUNT; size++)
                if (precision_in(p, families[f]->precisions) &&
                    families[f]->check(&params.tuning[f][p][size], p, &h100, &err))
                    fail_msg("%s: %s", families[f]->name, err.text);
}

static void a_large_product_needs_no_workspace(void **state)
{
    (void)state;
    assert_int_equal(planned(OP_GEMM, 4096, 4096).workspace_bytes, 0);
    assert_int_equal(planned(OP_GEMM, 4095, 4095).workspace_bytes, 0);
}

static void a_deep_product_is_sliced_to_fill_the_device(void **state)
{
    (void)state;
    for (int64_t n = 16; n <= 1024; n *= 2) {
        const struct outcome o = planned(OP_GEMM, n, 1000000);

        assert_in_range(o.tiles * o.slices, h100.compute_units * 9 / 10, h100.compute_units * 8);
    }
}

/* The triangle's 136 large tiles would leave a second round almost empty. */
static void a_triangle_counts_only_its_own_tiles(void **state)
{
    (void)state;
    assert_true(planned(OP_SYRK, 2048, 2048).tile_elements <
                planned(OP_GEMM, 2048, 2048).tile_elements);
}

static void a_vast_solve_can_be_planned(void **state)
{
    static const int64_t offsets[MAX_OPERANDS];
    struct call call = sample_call(OP_TRSM, PREC_S, 65536);
    struct error err;
    struct plan plan;

    (void)state;
    call.n = 1000000;
    assert_int_equal(plan_call(&plan, &call, offsets, &h100, &params, &err), BLASD_OK);
    plan_release(&plan);
}

static void a_solve_keeps_no_copy_of_its_right_hand_sides(void **state)
{
    static const int64_t offsets[MAX_OPERANDS];
    const struct call call = sample_call(OP_TRSM, PREC_D, 4096);
    struct error err;
    struct plan plan;

    (void)state;
    assert_int_equal(plan_call(&plan, &call, offsets, &h100, &params, &err), BLASD_OK);
    assert_true(plan.workspace_bytes < call.m * call.n * precision_size(PREC_D));
    plan_release(&plan);
}

static void a_triangular_product_is_one_gemm(void **state)
{
    static const int64_t offsets[MAX_OPERANDS];
    const struct call call = sample_call(OP_TRMM, PREC_D, 4096);
    struct error err;
    struct plan plan;
    struct view again;
    int products = 0;

    (void)state;
    assert_int_equal(plan_call(&plan, &call, offsets, &h100, &params, &err), BLASD_OK);
    for (size_t i = 0; i < plan.launch_count; i++)
        products += strcmp(plan.launches[i].kernel, "gemm") == 0;
    assert_int_equal(products, 1);

    /* A core that packs the triangle again must still skip its zeros. */
    again = pack(&plan, pack_triangle(&plan, view_lower(plan_workspace(&plan, 1024, 1024))));
    assert_true(view_is_dense(again));
    assert_int_equal(again.shape.above, 0);
    plan_release(&plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(built_in_values_keep_the_rules),
        cmocka_unit_test(a_large_product_needs_no_workspace),
        cmocka_unit_test(a_deep_product_is_sliced_to_fill_the_device),
        cmocka_unit_test(a_triangle_counts_only_its_own_tiles),
        cmocka_unit_test(a_solve_keeps_no_copy_of_its_right_hand_sides),
        cmocka_unit_test(a_triangular_product_is_one_gemm),
        cmocka_unit_test(a_vast_solve_can_be_planned),
    };
    struct error err;

    if (params_built_in(&h100, &params, &err))
        return 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
