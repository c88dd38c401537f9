/* What a tune works on: cells, each with its problems, the calls on which its values are timed. */
#ifndef DAEMON_TUNE_TARGET_H
#define DAEMON_TUNE_TARGET_H

#include "daemon/exec/usage.h"
#include "daemon/params/cell.h"
#include "daemon/trial/probe.h"
#include "protocol/wire/tune.h"

enum { MAX_PROBLEMS = 6 };

/* GEMM and the factorisations have the most values to search, and to gain. Others weigh 1. */
enum { MAIN_WEIGHT = 4 };

struct target {
    struct cell cell;  /* for GEMM, the one that chooses the core */
    unsigned families; /* a bit for each that is searched */
    double weight;     /* its share of the time budget */
    int problem_count;
    struct probe problems[MAX_PROBLEMS]; /* speeds are reported for the first */
    double shares[MAX_PROBLEMS];         /* of each in the cost; they add up to 1 */
};

struct target_list {
    /* For the caller to set; the rest starts as zeros. */
    const struct device_info *device;
    const struct params *params; /* read only until the tune begins */
    const struct tune_settings *settings;
    unsigned precisions;

    int count;
    struct target targets[CELL_COUNT]; /* the most important first */
};

/* For the routines and families in the list, or if that is empty, for all. */
blasd_status targets_choose(struct target_list *list, const json_t *names,
                            const struct use uses[MAX_USES], struct error *err);

/* The cell that holds this family's values for the target. */
static inline struct cell target_cell(const struct target *target, enum family_id family)
{
    return (struct cell){ family, target->cell.precision, target->cell.size };
}

/* Whether the first problem runs with the target's values: a GPU may prefer another size's tiles.
 */
bool target_takes_effect(const struct target *target, const struct device_info *device,
                         const struct params *params);

/* A bit for each of the family's checking probes that is needed to cover what the problems launch.
 */
unsigned target_checks(const struct target *target, const struct device_info *device,
                       const struct params *params);

#endif
