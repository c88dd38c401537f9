/* Reading GPU descriptions, and what is estimated from them. */
#include <stdio.h>
#include <stdlib.h>

#include "daemon/params/params.h"
#include "daemon/tune/model/description.h"
#include "daemon/tune/model/estimate.h"
#include "protocol/util/util.h"
#include "tests/params/devices.h"
#include "tests/testing.h"

static const char plain[] = "sm_num:10\n"
                            "shared_mem_size:49152\n"
                            "##pipeline_units\n"
                            "SP_units:96\n"
                            "DP_units:0\n"
                            "##l1_cache_config\n"
                            "l1_cache_n_sets:2\n"
                            "l1_cache_m_replacement_policy:LRU\n"
                            "##crossbar_config\n"
                            "flit_size:40\n"
                            "####\n"
                            "##gpu_isa_latency\n"
                            "##Floating Point Instructions\n"
                            "FFMA 6 SP_units\n"
                            "##DFMA 99 DP_units\n"
                            "LDG - LDS_units\n"
                            "####\n";

static struct gpu read_text(const char *text)
{
    struct gpu gpu = { 0 };
    struct error err;

    if (description_read(&gpu, "g", text, strlen(text), &err))
        fail_msg("%s", err.text);
    return gpu;
}

static struct gpu shipped_h100(void)
{
    char path[4096], text[4096] = "";
    FILE *file;

    snprintf(path, sizeof path, "%s/daemon/tune/model/h100.config", getenv("srcdir"));
    file = fopen(path, "re");
    assert_non_null(file);
    assert_in_range(fread(text, 1, sizeof text - 1, file), 1, sizeof text - 2);
    fclose(file);
    return read_text(text);
}

static void a_description_reads_alike_however_it_is_saved(void **state)
{
    const struct gpu clean = read_text(plain);
    const struct gpu messy = read_text(
        "\xEF\xBB\xBF// a card\r\n## gpu_isa_latency \r\n\r\n/ old\r\n\tFFMA  6\tSP_units \r\n"
        "##crossbar_config\r\nflit_size : 40 // bytes\r\n# note\r\n##pipeline_units\r\n"
        " DP_units:0\r\nSP_units: 96\r\nSP_units:96\r\n##l1_cache_config\r\n"
        "l1_cache_n_sets:2\r\n####\r\nshared_mem_size:49152\r\nsm_num:10");

    (void)state;
    assert_int_equal(clean.figure[GPU_SMS], 10);
    assert_int_equal(clean.figure[GPU_CROSSBAR_BYTES], 40);
    assert_int_equal(clean.figure[GPU_SINGLE_LATENCY], 6);
    assert_int_equal(__builtin_popcountll(clean.described), 7);
    assert_memory_equal(&clean, &messy, sizeof clean);
}

static void a_bad_line_is_named_and_changes_nothing(void **state)
{
    static const char *const cases[][2] = {
        { "sm_num:4\nwarp_size 32\n", "g: line 2: expected key:value" },
        { "\r\n\r\nsm_num:many\r\n", "g: line 3: sm_num must be a whole number" },
        { "sm_num:0\n", "line 1: sm_num must be a whole number from 1" },
        { "sm_num:99999999999999999999999\n", "line 1: sm_num must be" },
        { "sm_num:4:5\n", "line 1: sm_num needs a whole number" },
        { "sm_num:\n", "line 1: sm_num needs a whole number" },
        { ":4\n", "line 1: \"\" is not a key" },
        { "sm_num:4\nsm_num:5\n", "line 2: sm_num has another value on line 1" },
        { "##pipeline_units\nTEX_units:four\n", "line 2: TEX_units needs a whole number," },
        { "##gpu_isa_latency\nFFMA 4 SP_units\nFADD 4\n", "line 3: expected an opcode" },
        { "##gpu_isa_latency\nFFMA - SP_units\n", "line 2: FFMA must be" },
        { "##pipeline_units\nSP_units:12", "line 2: the file is cut off" },
        { "// nothing\nother:1\n", "gives no figure" },
        { "", "gives no figure" },
    };
    const struct gpu before = read_text(plain);
    static char huge[MAX_DESCRIPTION_BYTES + 1];
    struct gpu gpu = before;
    struct error err;

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_true(description_read(&gpu, "g", cases[i][0], strlen(cases[i][0]), &err));
        assert_contains(err.text, cases[i][1]);
    }
    assert_int_equal(description_read(&gpu, "g", huge, sizeof huge, &err), BLASD_LIMIT);
    assert_true(description_read(&gpu, "g", "s\0m\0", 4, &err));
    assert_contains(err.text, "UTF-8");
    assert_memory_equal(&gpu, &before, sizeof gpu);
}

static void a_cut_never_shortens_a_value_within_a_section(void **state)
{
    const struct gpu whole = read_text(plain);

    (void)state;
    for (size_t size = (size_t)(strchr(plain, '#') - plain); size < sizeof plain; size++) {
        struct gpu gpu = { 0 };
        struct error err;

        if (description_read(&gpu, "g", plain, size, &err))
            assert_contains(err.text, "g: line ");
        for (int f = 0; f < FIGURE_COUNT; f++)
            assert_int_equal(gpu.figure[f], gpu.described >> f & 1 ? whole.figure[f] : 0);
    }
}

static void the_h100_has_its_published_peaks(void **state)
{
    const struct gpu description = shipped_h100(), none = { 0 };
    const struct gpu both[] = { gpu_of_device(&processor, &description),
                                gpu_of_device(&hopper, &none) };

    (void)state;
    assert_int_equal(__builtin_popcountll(description.described), FIGURE_COUNT);
    assert_int_equal(gpu_l2_bytes(&description), 50 * MIB);
    for (const struct gpu *gpu = both; gpu < both + COUNT(both); gpu++) {
        const double tflops_for_each = 2 * 1.98e-3 * (double)gpu->figure[GPU_SMS];

        assert_float_equal(tflops_for_each * gpu_products(gpu, false, false), 67, 0.5);
        assert_float_equal(tflops_for_each * gpu_products(gpu, true, false), 33.5, 0.5);
        assert_float_equal(tflops_for_each * gpu_products(gpu, true, true), 67, 0.5);
    }
}

static void each_resource_limits_occupancy(void **state)
{
    const struct gpu gpu = shipped_h100();

    (void)state;
    assert_int_equal(gpu_resident_groups(&gpu, (struct demand){ 32, 0, 16 }), 32);
    assert_int_equal(gpu_resident_groups(&gpu, (struct demand){ 700, 0, 16 }), 2);
    assert_int_equal(gpu_resident_groups(&gpu, (struct demand){ 256, 0, 81 }), 2);
    assert_int_equal(gpu_resident_groups(&gpu, (struct demand){ 256, 0, 80 }), 3);
    assert_int_equal(gpu_resident_groups(&gpu, (struct demand){ 128, 50 * KIB, 32 }), 4);
    assert_int_equal(gpu_resident_groups(&gpu, (struct demand){ 1024, 0, 65 }), 0);
    assert_int_equal(gpu_resident_groups(&gpu, (struct demand){ 2048, 0, 16 }), 0);
    assert_float_equal(gpu_occupancy(&gpu, (struct demand){ 256, 0, 128 }), 0.25, 0);
}

static struct estimate estimate_on_h100(enum family_id family, struct tuning tuning)
{
    const struct gpu gpu = shipped_h100();
    const struct program_key key = { family, PREC_S, 0, tuning };
    struct error err;

    assert_int_equal(families[family]->check(&tuning, PREC_S, &hopper, &err), BLASD_OK);
    return estimate_program(&gpu, &hopper, &key, 4096, 4096, 4096);
}

static void plainly_bad_values_rank_low(void **state)
{
    const struct tuning good = { { 128, 128, 16, 16, 16, 32, 32, 16, 4, 4, 1, 1, 1, 1, 2, 1 } };
    const struct tuning tiny = { { 8, 8, 8, 8, 8, 8, 8, 1, 1, 1, 1, 1, 1, 1, 1 } };
    const struct tuning spilling = { { 128, 128, 16, 8, 4, 8, 8, 1, 4, 4, 1, 1, 1, 1, 1 } };
    const struct estimate e = estimate_on_h100(FAMILY_GEMM_TILED, good);

    (void)state;
    assert_int_equal(e.demand.items, 256);
    assert_int_equal(e.demand.local_bytes, 2 * 16 * (128 + 128) * 4);
    assert_in_range(100 * e.speed, 60, 100);
    assert_true(estimate_on_h100(FAMILY_GEMM_TILED, tiny).speed < e.speed / 4);
    assert_true(estimate_on_h100(FAMILY_GEMM_TILED, spilling).speed < e.speed / 4);
    assert_true(estimate_on_h100(FAMILY_COPY, (struct tuning){ { 2, 2, 1, 1 } }).speed <
                estimate_on_h100(FAMILY_COPY, (struct tuning){ { 32, 8, 1, 1 } }).speed / 4);
}

/* They were found by measuring, so a model that dropped them would be wrong. */
static void built_in_gemm_values_rank_high(void **state)
{
    struct params params;
    struct error err;

    (void)state;
    assert_int_equal(params_built_in(&hopper, &params, &err), BLASD_OK);
    assert_true(
        estimate_on_h100(FAMILY_GEMM_MMA, params.tuning[FAMILY_GEMM_MMA][PREC_S][SIZE_LARGE])
            .speed > 0.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_description_reads_alike_however_it_is_saved),
        cmocka_unit_test(a_bad_line_is_named_and_changes_nothing),
        cmocka_unit_test(a_cut_never_shortens_a_value_within_a_section),
        cmocka_unit_test(the_h100_has_its_published_peaks),
        cmocka_unit_test(each_resource_limits_occupancy),
        cmocka_unit_test(plainly_bad_values_rank_low),
        cmocka_unit_test(built_in_gemm_values_rank_high),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
