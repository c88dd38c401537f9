/*
 * The search space: the values that families declare, except those that break their rules or that
 * the model expects to be slow. A point is one combination of values. A point is claimed when it is
 * chosen for a trial, and is then never offered again.
 */
#ifndef DAEMON_TUNE_SPACE_H
#define DAEMON_TUNE_SPACE_H

#include "daemon/params/family.h"

enum { MAX_REGIONS = 8, MAX_AXIS_VALUES = 64, WINDOW = 4096 };

struct point {
    int region;
    struct tuning tuning;
    double estimate;
    int particle; /* for a swarm: 1 + the index of the one that moved here; else 0 */
};

/* One parameter's values, in rising order. */
struct axis {
    int count, values[MAX_AXIS_VALUES];
};

/* One family's part of the space. GEMM's has one for each core. */
struct region {
    enum family_id family;
    struct tuning start;
    int dimensions;
    struct axis axes[MAX_PARAMETERS];
    uint64_t size; /* of all combinations, valid or not */
    double best_estimate;

    /* The scan visits every combination once, in a scattered order, WINDOW valid ones at a time. */
    uint64_t position, stride, left;
    struct point *window;
    int waiting; /* points left in the window */
};

struct space {
    /* For the caller to set; the rest starts as zeros. */
    /* `estimate_speed` estimates the speed of the values, or returns less than 0 if they are
     * invalid. */
    double (*estimate_speed)(void *context, enum family_id, const struct tuning *);
    void *context;
    bool uses_model; /* drop the points whose estimates are low */
    uint64_t random; /* the seed */

    int region_count;
    struct region regions[MAX_REGIONS];
    bool ranked;
    int64_t valid, dropped; /* among the combinations scanned so far */
    void *claimed;          /* a tsearch tree of points */
};

/* Adds the family's declared values, and with them those of `start`. */
blasd_status space_add(struct space *space, enum family_id family, const struct tuning *start,
                       struct error *err);

/* Begins the scans, over this share of each region. If `ranked`, the best estimates come first. */
void space_open(struct space *space, double fraction, bool ranked);

/* Claims the next point of the region's scan. False once the scan is over. */
bool space_scan(struct space *space, int region, struct point *out);

/* Whether the point is valid, worth trying and not yet claimed. Sets its estimate. */
bool space_accepts(struct space *space, struct point *point);

/* Keeps space_accepts from accepting the point again. */
void space_claim(struct space *space, const struct point *point);

/* A uniform random number in [0, 1), and a random whole number in [0, count). */
double space_random(struct space *space);
int space_random_below(struct space *space, int count);

void space_release(struct space *space);

#endif
