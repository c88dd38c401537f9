/*
 * Where each routine's time goes. The worker keeps it, and the loop may read the totals.
 *
 * Having the device time each command would double the cost of a small call. So whenever the worker
 * sees that commands have ended, it divides the time that has passed among them, by their
 * estimates. An upload counts towards its session's next call, a download towards its last.
 */
#ifndef DAEMON_SERVER_TALLY_H
#define DAEMON_SERVER_TALLY_H

#include "daemon/server/job.h"

enum { MAX_UNSETTLED = 1024 };

/* Seconds, but for the first. */
struct total {
    _Atomic int64_t calls;
    _Atomic double waiting, copying, computing;
};

/* A command that is not yet known to have ended. */
struct unsettled {
    struct total *total;
    struct session *uploader; /* until its next call names the total */
    bool is_call;
    double began, estimate;
};

struct tally {
    struct total totals[OP_COUNT][PREC_COUNT];
    struct unsettled ring[MAX_UNSETTLED];
    int64_t first, end;
    double settled; /* the time up to which the device's work is accounted for */
};

/* For a job that was started at `began`, and succeeded. */
void tally_job(struct tally *tally, const struct job *job, double began);

/* The commands before `end`, an earlier value of the tally's, have ended by now. */
void tally_settle(struct tally *tally, int64_t end);

#endif
