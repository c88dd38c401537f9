/* The values that a search may try: what families declare, less what their rules or the model bar.
 */
#ifndef DAEMON_TUNE_SPACE_H
#define DAEMON_TUNE_SPACE_H

#include "daemon/params/family.h"

enum { MAX_REGIONS = 8, MAX_AXIS_VALUES = 64, WINDOW = 4096 };

struct point {
    int region;
    struct tuning tuning;
    double estimate;
    int particle; /* for a swarm: 1 + the index of the one that flew here; else 0 */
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

    /* The tour visits every combination once, in a scattered order, a window at a time. */
    uint64_t position, stride, left;
    struct point *window;
    int waiting;
};

struct space {
    /* For the caller to set; the rest starts as zeros. */
    double (*judge)(void *context, enum family_id, const struct tuning *); /* below 0 if invalid */
    void *context;
    bool heeds_estimates;
    uint64_t random; /* the seed */

    int region_count;
    struct region regions[MAX_REGIONS];
    bool ranked;
    int64_t valid, dropped; /* among the combinations that the tours have come to */
    void *claimed;
};

/* Adds the family's declared values, and with them those of `start`. */
blasd_status space_add(struct space *space, enum family_id family, const struct tuning *start,
                       struct error *err);

/* Begins the tours, over this share of each region. If `ranked`, the best estimates come first. */
void space_open(struct space *space, double fraction, bool ranked);

/* Claims the tour's next point. False once it is over. */
bool space_tour(struct space *space, int region, struct point *out);

/* Whether the point is valid, worth trying and not yet claimed. Sets its estimate. */
bool space_admits(struct space *space, struct point *point);

/* Keeps it from being admitted again. */
void space_claim(struct space *space, const struct point *point);

/* From 0 up to, but not including, 1; and likewise a whole number below `count`. */
double space_chance(struct space *space);
int space_pick(struct space *space, int count);

void space_release(struct space *space);

#endif
