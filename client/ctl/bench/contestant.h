/* One library's copy of a problem, and the timing of its calls. */
#ifndef CLIENT_CTL_BENCH_CONTESTANT_H
#define CLIENT_CTL_BENCH_CONTESTANT_H

#include "client/ctl/bench/check.h"
#include "client/ctl/bench/library.h"

struct contestant {
    const struct library *library;
    const struct problem *problem;
    enum memory memory; /* where its operands are when a timed call begins and ends */
    void *host[OPERAND_COUNT], *device[OPERAND_COUNT];
    double setup, first_call; /* seconds */
    double runs[MAX_RUNS];
};

/*
 * Places the operands as near to `memory` as the library can, and makes the first call. On
 * failure nothing is left to release.
 */
blasd_status contestant_enter(struct contestant *c, const struct library *library,
                              const struct problem *problem, enum memory memory, struct error *err);
void contestant_leave(struct contestant *c);

/* Repeats the call for a moment, in batches of `queue`, and gives the median seconds per call. */
blasd_status contestant_take_turn(struct contestant *c, int64_t queue, double *seconds,
                                  struct error *err);

/* Makes one call on fresh operands. The outcome is valid until the contestant is used again. */
blasd_status contestant_outcome(struct contestant *c, struct outcome *outcome, struct error *err);

/* Returns once this process's other threads rest. OpenBLAS's spin long after each call. */
void await_quiet(void);

/* Sorts the values. Of an even number, it gives the lower of the middle two. */
double median(double values[], int64_t count);

#endif
