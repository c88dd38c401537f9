/*
 * Every portable kernel, as a Mali gets it and without the preprocessor. Whatever device is here
 * runs the code that is meant for GPUs.
 */
#include <stdio.h>
#include <stdlib.h>

#include "daemon/params/cell.h"
#include "daemon/params/gemm_families.h"
#include "daemon/trial/runner.h"
#include "tests/testing.h"

static struct device devices[MAX_DEVICES], *const device = devices;
static struct params mali, plain;

static void ignore(enum activity activity, const char *subject)
{
    (void)activity, (void)subject;
}

static int open_device(void **state)
{
    struct device_info *info = &device->info;
    struct error err;
    int count;

    (void)state;
    assert_int_equal(devices_find(devices, &count, &err), BLASD_OK);
    assert_int_equal(device_open(device, &err), BLASD_OK);
    info->is_cpu = false;
    info->nvidia_sm = 0;
    *info->architecture = '\0';
    snprintf(info->type, sizeof info->type, "gpu");
    snprintf(info->vendor, sizeof info->vendor, "Other");
    assert_int_equal(params_built_in(info, &plain, &err), BLASD_OK);
    snprintf(info->vendor, sizeof info->vendor, "ARM");
    assert_int_equal(params_built_in(info, &mali, &err), BLASD_OK);
    return 0;
}

static int close_device(void **state)
{
    (void)state;
    device_close(device);
    return 0;
}

static bool is_portable(struct cell cell)
{
    return families[cell.family]->source && cell_exists(cell, &device->info);
}

static char *text_of(struct cell cell, const struct params *params)
{
    const struct program_key key = { cell.family, cell.precision, 0, AT(params->tuning, cell) };
    struct error err;
    char *text = NULL;

    if (program_key_source(&key, &device->info, &text, &err))
        fail_msg("%s", err.text);
    return text;
}

/* Each array that `source` marks must appear in `result` as scalars. Returns their number. */
static int check_arrays(const char *source, const char *result)
{
    int count = 0;

    for (const char *at = source; (at = strstr(at, "REGISTERS ")); at++) {
        char name[32], scalar[40];
        int end = 0;

        if (sscanf(at, "REGISTERS %*s %31[a-z_][%n", name, &end) < 1 || !end)
            continue;
        snprintf(scalar, sizeof scalar, "%s__0", name);
        if (!strstr(result, scalar))
            fail_msg("%s is not split", name);
        count++;
    }
    return count;
}

/* No array of sums is left, but for those that a pointer in a structure leads to. */
static void check_sums(const char *result)
{
    for (const char *at = result; (at = strstr(at, "sums[")); at++)
        if (at[-1] != '>')
            fail_msg("%.40s is not split", at);
}

static void no_mark_is_left(void **state)
{
    int arrays = 0;

    (void)state;
    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);
        char *source, *result;

        if (!is_portable(cell))
            continue;
        source = text_of(cell, &plain);
        result = text_of(cell, &mali);
        assert_non_null(strstr(source, "#define"));
        for (const char *at = result; (at = strchr(at, '#')); at++) {
            if (strncmp(at, "#line ", 6) != 0 && strncmp(at, "#pragma OPENCL ", 15) != 0 &&
                strncmp(at, "#pragma nounroll", 16) != 0)
                fail_msg("%s keeps %.40s", families[cell.family]->name, at);
        }
        assert_null(strstr(result, "_Pragma"));
        if (cell.family != FAMILY_SUBSTITUTION) /* whose sums are in local memory */
            check_sums(result);
        arrays += check_arrays(source, result);
        free(source);
        free(result);
    }
    assert_true(arrays > 0);
}

/* Straight from source: the runner would go by way of a binary, which costs PoCL a second build. */
static void build(struct runner *runner, const struct program_key *key)
{
    struct error err;

    for (int i = 0; i < runner->program_count; i++) {
        if (memcmp(&runner->keys[i], key, sizeof *key) == 0)
            return;
    }
    assert_in_range(runner->program_count, 0, MAX_RUNNER_PROGRAMS - 1);
    if (program_compile(device, key, &runner->programs[runner->program_count], &err))
        fail_msg("%s", err.text);
    runner->keys[runner->program_count++] = *key;
}

static void check_family(struct runner *runner, struct cell cell, const struct params *all)
{
    const struct params params = params_for_trying(all, cell);
    struct probe probes[MAX_PROBES];
    const int count = probes_for_checking(cell.family, cell.precision, probes);
    struct error err;

    /* To save builds, only the probes that need no GEMM but that of untransposed operands. */
    runner->check_options.skipped = 0;
    for (int i = 0; i < count; i++) {
        struct plan plan;

        assert_int_equal(probe_plan(&probes[i], &device->info, &params, &plan, &err), BLASD_OK);
        for (int r = 0; r < plan.key_count; r++) {
            if (plan.keys[r].variant & ~VARIANT_B_BY_DEPTH ||
                (plan.keys[r].family == FAMILY_GEMM_TILED && !plan.keys[r].variant))
                runner->check_options.skipped |= 1U << i;
        }
        for (int r = 0; r < plan.key_count && !(runner->check_options.skipped >> i & 1); r++)
            build(runner, &plan.keys[r]);
        plan_release(&plan);
    }
    assert_true(__builtin_popcount(runner->check_options.skipped) < count);
    if (runner_check(runner, cell.family, cell.precision, &params, &err))
        fail_msg("%s, %s: %s", families[cell.family]->name, all == &mali ? "preprocessed" : "plain",
                 err.text);
}

/* Builds that both pass the probes' checks match each other: exactly, or for LAPACK to rounding. */
static void results_agree(void **state)
{
    static struct runner runner = { .device = devices, .announce = ignore };

    (void)state;
    for (int way = 0; way < 2; way++) {
        for (enum family_id family = 0; family < FAMILY_COUNT; family++) {
            const struct cell cell = { family, PREC_S, SIZE_SMALL };

            if (is_portable(cell))
                check_family(&runner, cell, way ? &mali : &plain);
        }
        runner_release(&runner);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_mark_is_left),
        cmocka_unit_test(results_agree),
    };

    return cmocka_run_group_tests(tests, open_device, close_device);
}
