/*
 * Limits how far the worker runs ahead of the device. A queued kernel cannot be withdrawn, so this
 * bounds how long a newcomer waits, and how long a call goes on after its client has died.
 *
 * A checkpoint is an event behind about one slice of work. Two may be pending: the device runs the
 * work of one, and has that of the other at hand.
 */
#ifndef DAEMON_EXEC_THROTTLE_H
#define DAEMON_EXEC_THROTTLE_H

#include "daemon/exec/call_run.h"
#include "daemon/exec/stats.h"

enum { MAX_CHECKPOINTS = 2 };

struct checkpoint {
    cl_event event;
    double seconds;    /* estimated, of the work since the checkpoint before it */
    int64_t stats_end; /* the statistics' `end` when it was made */
};

/* All zeros is an empty one. */
struct throttle {
    struct checkpoint pending[MAX_CHECKPOINTS]; /* the oldest first */
    int count;
    double later_seconds; /* of the work since the last checkpoint */
};

/* Counts a slice that has just been queued and recorded in the statistics. It must not be full. */
void throttle_add(struct throttle *throttle, const struct device_info *device,
                  const struct slice *slice, const struct stats *stats);

/* Drops the checkpoints that the device has passed, and tells the statistics. */
void throttle_update(struct throttle *throttle, struct stats *stats);

static inline bool throttle_is_full(const struct throttle *throttle)
{
    return throttle->count == MAX_CHECKPOINTS;
}

/* The estimate of all work that is not known to have ended. */
double throttle_seconds(const struct throttle *throttle);

#endif
