/* One library's copy of a problem, and the timing of its calls. */
#ifndef CLIENT_BENCH_TIMING_H
#define CLIENT_BENCH_TIMING_H

#include "client/bench/check.h"
#include "client/bench/library.h"

struct timing {
    const struct library *library;
    const struct problem *problem;
    enum memory memory; /* where its operands are when a timed call begins and ends */
    void *host[MAX_OPERANDS], *device[MAX_OPERANDS];
    double setup, first_call; /* seconds */
    bool first_call_counts;   /* as the next run, which then makes no call */
    double runs[MAX_RUNS];
};

/*
 * Places the operands as near to `memory` as the library can, and makes the first call. On
 * failure nothing is left to release.
 */
blasd_status timing_begin(struct timing *t, const struct library *library,
                          const struct problem *problem, enum memory memory, struct error *err);
void timing_end(struct timing *t);

/* Repeats the call for some 30 ms, waiting after each `queue` calls. Gives the median seconds per
 * call. */
blasd_status timing_run(struct timing *t, int64_t queue, double *seconds, struct error *err);

/*
 * Gives the results of a call on fresh operands: LAPACK's last, or else one more. The outcome is
 * valid until the timing is used again.
 */
blasd_status timing_outcome(struct timing *t, struct outcome *outcome, struct error *err);

/* Returns once this process's other threads are idle. OpenBLAS's spin long after each call. */
void wait_for_idle_threads(void);

/* Sorts the values. Of an even number, it gives the lower of the middle two. */
double median(double values[], int64_t count);

#endif
