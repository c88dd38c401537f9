/*
 * Worker threads that each drive a trial process. They compile and check in parallel, but only one
 * times at any moment. A single thread gives them their work.
 */
#ifndef DAEMON_TUNE_TRIAL_POOL_H
#define DAEMON_TUNE_TRIAL_POOL_H

#include <pthread.h>

#include "daemon/trial/trial.h"
#include "daemon/tune/space.h"
#include "daemon/tune/target.h"

/* A set of values to try, and then the results of its trial. */
struct candidate {
    const struct target *target;
    struct point point;
    struct params params; /* as they would be in force */
    unsigned checks;      /* a bit for each probe to check */
    bool timed;
    double max_l2_norm;
    double deadline; /* in seconds, for each step; 0 for the trial's usual ones */

    struct error error; /* BLASD_LOST if it was cancelled */
    double l2_norm;
    double seconds; /* of the first problem */
    double cost;    /* the weighted geometric mean of all the problems' seconds */
    int repeats;    /* timings that were repeated because clients used the device */
    bool disturbed; /* clients used it during every repeat */
};

/* A number that changes whenever clients use the device, and is negative while they do. */
struct traffic {
    int64_t (*read)(const void *context);
    const void *context;
};

struct trial_worker {
    struct trial_pool *pool;
    pthread_t thread;
    struct trial trial;
    struct candidate *candidate; /* NULL while it is idle */
    bool finished;
};

struct trial_pool {
    int size;
    struct trial_worker workers[MAX_JOBS];
    struct traffic traffic;
    _Atomic bool cancelled; /* while the caller has this set, every candidate ends at once */

    pthread_rwlock_t device; /* held exclusively for timing */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool closing;
};

/*
 * *pool starts as zeros, and each worker gets a copy of `trial`. The caller closes the pool, even
 * after a failure.
 */
blasd_status trial_pool_open(struct trial_pool *pool, int size, struct trial trial,
                             struct traffic traffic, struct error *err);

/* The worker must be idle. It borrows the candidate until that is collected. */
void trial_pool_give(struct trial_pool *pool, int worker, struct candidate *candidate);

/* Waits briefly for a candidate to finish, which leaves its worker idle. NULL if none has. */
struct candidate *trial_pool_collect(struct trial_pool *pool);

/* How many candidates have yet to be collected. */
int trial_pool_load(const struct trial_pool *pool);

void trial_pool_close(struct trial_pool *pool);

#endif
