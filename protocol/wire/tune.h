/* The settings of a tune, which blasctl takes as options and the daemon as fields of one name. */
#ifndef PROTOCOL_WIRE_TUNE_H
#define PROTOCOL_WIRE_TUNE_H

#include <jansson.h>
#include <stdbool.h>

#include "protocol/util/error.h"

enum strategy { STRATEGY_FULL, STRATEGY_RANDOM, STRATEGY_ANNEALING, STRATEGY_PSO, STRATEGY_COUNT };

extern const char *const strategy_names[STRATEGY_COUNT];

enum { MAX_SWARM = 64, MAX_JOBS = 64, TUNE_NUMBER_COUNT = 14 };

struct tune_settings {
    enum strategy strategy;
    bool observed, no_model;
    union {
        double number[TUNE_NUMBER_COUNT]; /* in the order of tune_numbers */
        struct {
            double device;  /* -1 for the preferred one */
            double m, n, k; /* these, and the next three, are 0 if not given */
            double budget, jobs, max_l2_norm;
            double seed, fraction, max_temperature;
            double swarm_size, global_influence, local_influence, random_influence;
        };
    };
};

struct tune_number {
    const char *name;
    double least, most, usual;
    bool whole;
    enum strategy only_for; /* STRATEGY_COUNT if it is for any */
};

extern const struct tune_number tune_numbers[TUNE_NUMBER_COUNT];

/* Checks the members of a request that are settings, and supplies those that are missing. */
blasd_status tune_settings_read(const json_t *request, struct tune_settings *out,
                                struct error *err);

#endif
