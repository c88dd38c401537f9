/*
 * Where each routine's time goes, by the device's own clock. The worker keeps it, and the loop may
 * read the totals. An upload counts towards its session's next call, a download towards its last.
 */
#ifndef DAEMON_SERVER_TALLY_H
#define DAEMON_SERVER_TALLY_H

#include "daemon/server/job.h"

enum { MAX_UNSETTLED = 512 };

/* Seconds, but for the first. */
struct total {
    _Atomic int64_t calls;
    _Atomic double waiting, copying, computing;
};

/* A command whose times have yet to be read. */
struct unsettled {
    cl_event event;
    struct total *total;
    struct session *uploader; /* until its next call names the total */
    bool is_call;
    double enqueuing; /* seconds from a call's first launch to its last */
};

struct tally {
    struct total totals[OP_COUNT][PREC_COUNT];
    struct unsettled ring[MAX_UNSETTLED];
    int64_t first, end;
    cl_ulong last_kernel_end;
};

/* After the job has been started, which was at `began`. */
void tally_job(struct tally *tally, const struct job *job, double began);

/* Reads the times of the commands that have ended. */
void tally_settle(struct tally *tally);

#endif
