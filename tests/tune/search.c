/* The strategies over a made-up landscape, and what a tune sets out to search. */
#include <math.h>
#include <stdlib.h>

#include "daemon/dispatch/program_list.h"
#include "daemon/params/gemm_families.h"
#include "daemon/tune/search.h"
#include "daemon/tune/target.h"
#include "tests/params/devices.h"
#include "tests/testing.h"

enum { NO_LIMIT = 1 << 20 };

struct run {
    int tried;
    double best;
    uint64_t digest; /* of the points, in their order */
    int64_t dropped;
};

static const struct tuning summit = { { 128, 64, 32, 32, 16, 4 } };

static double cost_of(const struct tuning *tuning)
{
    double cost = 1;

    for (int i = 0; summit.value[i]; i++)
        cost += 0.2 * fabs(log2((double)tuning->value[i] / summit.value[i]));
    return cost;
}

/* The model knows of one parameter only. */
static double estimate_speed(void *context, enum family_id family, const struct tuning *tuning)
{
    struct error ignored;

    (void)context;
    if (families[family]->check(tuning, PREC_S, &hopper, &ignored))
        return -1;
    return tuning->value[MMA_TILE_M] < 64 ? 0.1 : tuning->value[MMA_TILE_M] == 128 ? 1 : 0.9;
}

static struct tune_settings settings_of(const char *json)
{
    json_t *request = json_loads(json, 0, NULL);
    struct tune_settings settings;
    struct error err;

    assert_int_equal(tune_settings_read(request, &settings, &err), BLASD_OK);
    json_decref(request);
    return settings;
}

static struct run run_search(const char *json, int seed, int budget)
{
    static struct space space;
    static struct search search;
    const struct tune_settings settings = settings_of(json);
    struct run run = { .best = INFINITY };
    struct point point;
    struct error err;

    space = (struct space){ estimate_speed, .uses_model = !settings.no_model,
                            .random = (uint64_t)seed };
    search = (struct search){ .space = &space, .settings = &settings };
    assert_false(
        space_add(&space, FAMILY_GEMM_MMA, &(struct tuning){ { 16, 16, 16, 8, 32, 8 } }, &err));
    search_open(&search);
    for (; run.tried < budget && search_next(&search, &point); run.tried++) {
        const double cost = point.tuning.value[MMA_STAGES] == 7 ? INFINITY : cost_of(&point.tuning);

        assert_true(estimate_speed(NULL, FAMILY_GEMM_MMA, &point.tuning) >=
                    (settings.no_model ? 0 : 0.5));
        for (int i = 0; i < MAX_PARAMETERS; i++)
            run.digest = 31 * run.digest + (uint64_t)point.tuning.value[i];
        search_tell(&search, &point, cost, (double)run.tried / budget);
        run.best = fmin(run.best, cost);
    }
    run.dropped = space.dropped;
    space_release(&space);
    return run;
}

/* Counts through every whole number in the declared ranges that the declaration allows. */
static int count_valid(struct tuning tuning, int index)
{
    const struct parameter *p = &families[FAMILY_GEMM_MMA]->parameters[index];
    int count = 0;

    if (!p->name)
        return estimate_speed(NULL, FAMILY_GEMM_MMA, &tuning) >= 0;
    for (int value = p->min; value <= p->max; value += p->power_of_two ? value : 1) {
        tuning.value[index] = value;
        count += count_valid(tuning, index + 1);
    }
    return count;
}

static const char *const unguided[STRATEGY_COUNT] = {
    "{\"no-model\": true, \"strategy\": \"full\"}",
    "{\"no-model\": true, \"strategy\": \"random\", \"fraction\": 1}",
    "{\"no-model\": true, \"strategy\": \"annealing\"}",
    "{\"no-model\": true, \"strategy\": \"pso\"}",
};

static void given_time_each_strategy_tries_every_point_once(void **state)
{
    const int valid = count_valid((struct tuning){ { 0 } }, 0);

    (void)state;
    for (int s = 0; s < STRATEGY_COUNT; s++) {
        const struct run run = run_search(unguided[s], 1, NO_LIMIT);

        assert_int_equal(run.tried, valid);
        assert_true(run.best == 1);
    }
    assert_in_range(run_search("{\"no-model\": true, \"strategy\": \"random\", \"fraction\": 0.25}",
                               1, NO_LIMIT)
                        .tried,
                    valid / 6, valid / 3);
}

static void the_seed_decides_the_search(void **state)
{
    (void)state;
    for (int s = 0; s < STRATEGY_COUNT; s++) {
        assert_true(run_search(unguided[s], 7, 40).digest == run_search(unguided[s], 7, 40).digest);
        assert_true(run_search(unguided[s], 7, 40).digest != run_search(unguided[s], 8, 40).digest);
    }
}

static double mean_best(const char *json, int budget)
{
    enum { SEEDS = 20 };
    double total = 0;

    for (int seed = 0; seed < SEEDS; seed++)
        total += run_search(json, seed, budget).best;
    return total / SEEDS;
}

static void strategies_that_learn_beat_chance(void **state)
{
    const double chance = mean_best(unguided[STRATEGY_RANDOM], 60) - 1;

    (void)state;
    assert_true(mean_best(unguided[STRATEGY_ANNEALING], 60) - 1 < chance / 2);
    assert_true(mean_best(unguided[STRATEGY_PSO], 60) - 1 < chance);
    assert_true(
        mean_best("{\"no-model\": true, \"strategy\": \"annealing\", \"max-temperature\": 99}",
                  60) > mean_best(unguided[STRATEGY_ANNEALING], 60));
}

static void the_model_drops_and_orders(void **state)
{
    const struct run run = run_search("{\"strategy\": \"full\"}", 1, NO_LIMIT);

    (void)state;
    assert_true(run.dropped > 0);
    assert_int_equal(run.tried + run.dropped, count_valid((struct tuning){ { 0 } }, 0));
    assert_true(mean_best("{\"strategy\": \"full\"}", 10) <
                mean_best("{\"strategy\": \"random\", \"fraction\": 1}", 10));
}

static const struct target_list *targets_for(const struct device_info *device, const char *names,
                                             const char *json, const struct usage *usage)
{
    static struct target_list list;
    static struct params params;
    static struct tune_settings settings;
    json_t *words = json_loads(names, 0, NULL);
    struct error err;

    settings = settings_of(json);
    assert_int_equal(params_built_in(device, &params, &err), BLASD_OK);
    memset(&list, 0, sizeof list);
    list.device = device;
    list.params = &params;
    list.settings = &settings;
    list.precisions = ~0U;
    if (targets_choose(&list, words, usage ? usage->uses : NULL, &err))
        fail_msg("%s", err.text);
    json_decref(words);
    return &list;
}

static void check_all_cells_are_targets(const struct device_info *device)
{
    const struct target_list *list = targets_for(device, "[]", "{}", NULL);

    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);
        /* It needs RESIDENT=1, which a tune never sets. */
        const bool unused = cell.family == FAMILY_SUBSTITUTION && device->is_cpu;
        int found = 0;

        for (const struct target *t = list->targets; t < list->targets + list->count; t++)
            found += t->families >> cell.family & 1 && t->cell.precision == cell.precision &&
                     t->cell.size == cell.size;
        if (found != (families[cell.family]->source && cell_exists(cell, device) && !unused))
            fail_msg("%s %s of size %d is a target %d times on %s", families[cell.family]->name,
                     precision_name(cell.precision), cell.size, found, device->name);
    }
    assert_int_equal(list->targets->cell.family, FAMILY_GEMM);
}

static void with_no_name_every_family_is_searched(void **state)
{
    (void)state;
    check_all_cells_are_targets(&hopper);
    check_all_cells_are_targets(&processor);
}

static void a_routine_names_its_cells_and_all_their_kernels(void **state)
{
    const struct target_list *list = targets_for(&hopper, "[\"sgemm\"]", "{\"n\": 4096}", NULL);
    const struct target *t = list->targets;

    (void)state;
    assert_int_equal(list->count, 1);
    assert_int_equal(t->cell.size, SIZE_LARGE);
    assert_int_equal(t->families, 1 << FAMILY_GEMM_TILED | 1 << FAMILY_GEMM_MMA);
    assert_int_equal(t->problems->call.k, 4096);
    assert_int_equal(__builtin_popcount(target_checks(t, &hopper, list->params)), 1);

    list = targets_for(&hopper, "[\"dgemv\"]", "{\"m\": 100, \"n\": 200}", NULL);
    assert_int_equal(list->count, 1);
    assert_int_equal(t->problems->call.m, 100);
    assert_true(t->problem_count > 1 && t->shares[0] > t->shares[1]);
}

static void the_heaviest_shape_outlasts_many_light_ones(void **state)
{
    static struct usage usage;
    const struct call heavy = sample_call(OP_GEMM, PREC_D, 777);
    const struct target_list *list;

    (void)state;
    for (int n = 1; n <= 1000; n++) {
        const struct call light = sample_call(OP_GEMV, PREC_S, n);

        usage_add(&usage, &light, 0.001);
        usage_add(&usage, &heavy, 0.01);
    }
    list = targets_for(&hopper, "[]", "{\"observed\": true}", &usage);
    assert_int_equal(list->count, 1);
    assert_int_equal(list->targets->cell.precision, PREC_D);
    assert_int_equal(list->targets->problems->call.n, 777);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(given_time_each_strategy_tries_every_point_once),
        cmocka_unit_test(the_seed_decides_the_search),
        cmocka_unit_test(strategies_that_learn_beat_chance),
        cmocka_unit_test(the_model_drops_and_orders),
        cmocka_unit_test(with_no_name_every_family_is_searched),
        cmocka_unit_test(a_routine_names_its_cells_and_all_their_kernels),
        cmocka_unit_test(the_heaviest_shape_outlasts_many_light_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
