/*
 * Where each routine's time goes. The worker keeps these statistics, and the loop may read the
 * totals.
 *
 * Having the device time each command would double the cost of a small call. So whenever the worker
 * sees that commands have ended, it divides the time that has passed among them, by their
 * estimates. An upload counts towards its session's next call, a download towards its last.
 */
#ifndef DAEMON_EXEC_STATS_H
#define DAEMON_EXEC_STATS_H

#include "daemon/exec/job.h"

enum { MAX_PENDING_COMMANDS = 1024 };

/* Seconds, but for the first. */
struct total {
    _Atomic int64_t calls;
    _Atomic double waiting, copying, computing;
};

/* A copy, or a slice of a call, that is not yet known to have ended. */
struct pending_command {
    struct total *total;
    struct session *uploader; /* for an upload, until the session's next call decides the total */
    bool is_slice, is_first_slice;
    double began, estimate;
};

struct stats {
    struct total totals[OP_COUNT][PREC_COUNT];
    struct pending_command ring[MAX_PENDING_COMMANDS];
    int64_t first, end; /* commands are numbered from the start; these are the pending ones */
    double accounted;   /* the time up to which the device's work is in the totals */
};

/* These two are for a command that the worker began to queue at the time `began`. */
void stats_record_copy(struct stats *stats, const struct job *job, double began);
void stats_record_slice(struct stats *stats, const struct job *job, double began, double estimate,
                        bool is_first);

/* For a call whose last slice has been queued. */
void stats_record_call(struct stats *stats, const struct job *job);

/* The commands before `end`, an earlier value of stats->end, have ended by now. */
void stats_record_ended(struct stats *stats, int64_t end);

/* To be called before the session is freed. */
void stats_forget_session(struct stats *stats, struct session *session);

#endif
