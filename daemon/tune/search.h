/*
 * The strategies that choose which point to try next. Any number of points may be out at once, and
 * their costs may come back in any order. No point is given twice.
 */
#ifndef DAEMON_TUNE_SEARCH_H
#define DAEMON_TUNE_SEARCH_H

#include "daemon/tune/space.h"
#include "protocol/tune.h"

/* A point with its cost, which is INFINITY if it failed and 0 while there is no point. */
struct mark {
    struct point point;
    double cost;
};

struct particle {
    struct point position;
    struct mark best;
    bool placed;
};

struct search {
    /* For the caller to set; the rest starts as zeros. */
    struct space *space;
    const struct tune_settings *settings;

    int turn;
    struct {
        struct mark best, walker; /* the second is annealing's */
        struct particle swarm[MAX_SWARM];
        int given;
        bool exhausted;
    } regions[MAX_REGIONS];
};

/* Once the space has all its regions. */
void search_open(struct search *search);

/* False if nothing is left to try. */
bool search_next(struct search *search, struct point *out);

/* Also takes points that the caller has claimed itself. `progress` goes from 0 to 1. */
void search_tell(struct search *search, const struct point *point, double cost, double progress);

#endif
