/*
 * The strategies that choose which point to try next. Any number of points may be on trial at once,
 * and their costs may come back in any order. No point is given twice.
 */
#ifndef DAEMON_TUNE_SEARCH_H
#define DAEMON_TUNE_SEARCH_H

#include "daemon/tune/space.h"
#include "protocol/wire/tune.h"

/* A point with its cost, which is INFINITY if it failed and 0 while there is no point. */
struct scored_point {
    struct point point;
    double cost;
};

struct particle {
    struct point position;
    struct scored_point best;
    bool placed;
};

struct search {
    /* For the caller to set; the rest starts as zeros. */
    struct space *space;
    const struct tune_settings *settings;

    int turn;
    struct {
        struct scored_point best, current; /* `current` is the state of the annealing */
        struct particle swarm[MAX_SWARM];
        int given; /* how many of its points search_next has returned */
        bool exhausted;
    } regions[MAX_REGIONS];
};

/* Call it once the space has all its regions. */
void search_open(struct search *search);

/* False if nothing is left to try. */
bool search_next(struct search *search, struct point *out);

/* Reports a point's cost, even if the caller claimed it itself. `progress` goes from 0 to 1. */
void search_tell(struct search *search, const struct point *point, double cost, double progress);

#endif
