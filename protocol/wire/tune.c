#include "protocol/wire/tune.h"

#include <stdint.h>
#include <string.h>

const char *const strategy_names[STRATEGY_COUNT] = { "full", "random", "annealing", "pso" };

const struct tune_number tune_numbers[TUNE_NUMBER_COUNT] = {
    { "device", 0, 1 << 20, -1, true, STRATEGY_COUNT },
    { "m", 1, 1 << 30, 0, true, STRATEGY_COUNT },
    { "n", 1, 1 << 30, 0, true, STRATEGY_COUNT },
    { "k", 1, 1 << 30, 0, true, STRATEGY_COUNT },
    { "budget", 1, 1e6, 0, false, STRATEGY_COUNT },
    { "jobs", 1, MAX_JOBS, 0, true, STRATEGY_COUNT },
    { "max-l2-norm", 1e-300, 1e300, 0, false, STRATEGY_COUNT },
    { "seed", 0, UINT32_MAX, 1, true, STRATEGY_COUNT },
    { "fraction", 1e-18, 1, 0.1, false, STRATEGY_RANDOM },
    { "max-temperature", 0, 1000, 0.05, false, STRATEGY_ANNEALING },
    { "swarm-size", 1, MAX_SWARM, 8, true, STRATEGY_PSO },
    { "global-influence", 0, 1, 0.5, false, STRATEGY_PSO },
    { "local-influence", 0, 1, 0.2, false, STRATEGY_PSO },
    { "random-influence", 0, 1, 0.1, false, STRATEGY_PSO },
};

static blasd_status read_strategy(const json_t *value, enum strategy *out, struct error *err)
{
    const char *name = json_is_string(value) ? json_string_value(value) : "";

    for (*out = 0; *out < STRATEGY_COUNT; ++*out) {
        if (strcmp(name, strategy_names[*out]) == 0)
            return BLASD_OK;
    }
    return FAIL(err, BLASD_INVALID_ARGUMENT,
                "--strategy takes full, random, annealing or pso, not \"%.64s\"", name);
}

static blasd_status read_number(const json_t *request, const struct tune_number *spec,
                                enum strategy strategy, double *out, struct error *err)
{
    const json_t *value = json_object_get(request, spec->name);
    const double x = json_number_value(value);

    *out = value ? x : spec->usual;
    if (!value)
        return BLASD_OK;
    if (!json_is_number(value) || x < spec->least || x > spec->most ||
        (spec->whole && x != (double)(int64_t)x))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s%s takes a %snumber from %.10g to %.10g",
                    spec->name[1] ? "--" : "-", spec->name, spec->whole ? "whole " : "",
                    spec->least, spec->most);
    if (spec->only_for != STRATEGY_COUNT && spec->only_for != strategy)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "--%s is for --strategy %s", spec->name,
                    strategy_names[spec->only_for]);
    return BLASD_OK;
}

blasd_status tune_settings_read(const json_t *request, struct tune_settings *out, struct error *err)
{
    const json_t *strategy = json_object_get(request, "strategy");
    struct tune_settings s = {
        .strategy = STRATEGY_ANNEALING,
        .observed = json_is_true(json_object_get(request, "observed")),
        .no_model = json_is_true(json_object_get(request, "no-model")),
    };

    if (strategy && read_strategy(strategy, &s.strategy, err))
        return err->status;
    for (int i = 0; i < TUNE_NUMBER_COUNT; i++) {
        if (read_number(request, &tune_numbers[i], s.strategy, &s.number[i], err))
            return err->status;
    }
    if (s.global_influence + s.local_influence + s.random_influence > 1 + 1e-9)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "the three influences (%g, %g and %g) may add up to at most 1",
                    s.global_influence, s.local_influence, s.random_influence);
    if (s.observed && s.m + s.n + s.k > 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "--observed takes no -m, -n or -k");
    *out = s;
    return BLASD_OK;
}
