/*
 * Threads that each drive a trial process. They compile and check side by side, and time one at a
 * time. One thread gives them their work.
 */
#ifndef DAEMON_TUNE_CREW_H
#define DAEMON_TUNE_CREW_H

#include <pthread.h>

#include "daemon/tune/space.h"
#include "daemon/tune/target.h"
#include "daemon/tune/trial.h"

/* A candidate's trial. */
struct assay {
    const struct target *target;
    struct point point;
    struct params params; /* as they would be in force */
    unsigned checks;      /* a bit for each probe */
    bool timed;
    double max_l2_norm;
    double deadline; /* in seconds, for each step; 0 for the trial's usual ones */

    struct error error; /* BLASD_LOST if it was recalled */
    double l2_norm;
    double seconds; /* of the first problem */
    double cost;    /* the weighted geometric mean of all the problems' seconds */
    int repeats;    /* of timings, because of clients */
    bool disturbed; /* even so */
};

/* A number that changes whenever clients use the device, and is negative while they do. */
struct traffic {
    int64_t (*read)(const void *context);
    const void *context;
};

struct hand {
    struct crew *crew;
    pthread_t thread;
    struct trial trial;
    struct assay *assay; /* NULL while it is idle */
    bool finished;
};

struct crew {
    int size;
    struct hand hands[MAX_JOBS];
    struct traffic traffic;
    _Atomic bool recalled; /* while the caller has this set, every assay ends at once */

    pthread_rwlock_t device; /* timing holds it alone */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool closing;
};

/* *crew starts as zeros, and each hand gets a copy of the trial. The caller closes it, even after a
 * failure. */
blasd_status crew_open(struct crew *crew, int size, struct trial trial, struct traffic traffic,
                       struct error *err);

/* For an idle hand. It borrows the assay until that is collected. */
void crew_give(struct crew *crew, int hand, struct assay *assay);

/* Waits a moment for an assay to finish, which leaves its hand idle. NULL if none has. */
struct assay *crew_collect(struct crew *crew);

/* How many assays have yet to be collected. */
int crew_load(const struct crew *crew);

void crew_close(struct crew *crew);

#endif
