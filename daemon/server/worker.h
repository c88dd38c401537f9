/* One thread per device, which makes all the driver calls that serve requests. */
#ifndef DAEMON_SERVER_WORKER_H
#define DAEMON_SERVER_WORKER_H

#include <uv.h>

#include "daemon/server/tally.h"

struct worker {
    uv_thread_t thread;
    uv_mutex_t lock;
    uv_cond_t wake;
    uv_async_t *notify;

    /* Under the lock */
    TAILQ_HEAD(, session) line;
    struct job_list finished;
    bool stopping;

    _Atomic bool has_line; /* for looking without the lock */

    /* Clock times, for worker_backlog */
    _Atomic double busy_until, blocked_since;

    /* For the watchdog */
    _Atomic int64_t steps;
    _Atomic double step_seconds; /* that the present one may take; infinite while it sleeps */

    struct tally tally;

    /* The thread's own */
    struct pool pool;
    struct job_list running; /* started, and owed a reply */
    int running_count;
    double running_seconds;
    bool has_copied;         /* since the transfer queues were last seen empty */
    cl_event marker;         /* behind the calls that nobody waits for, while the worker is idle */
    int64_t marked;          /* the tally's end then */
    double turn_seconds;     /* used by the session at the head of the line */
    double unwaited_seconds; /* of kernels queued since the device was last seen idle */
    uint64_t last_caller;    /* the session that queued the last of them */
};

/* `notify` is signalled when there are jobs to collect. */
blasd_status worker_start(struct worker *worker, const struct device *device, uv_async_t *notify,
                          struct error *err);

/* Finishes the jobs that it has, and frees the pool. */
void worker_stop(struct worker *worker);

/* Moves the jobs, all of one session, to the end of that session's queue. */
void worker_submit(struct worker *worker, struct session *session, struct job_list *jobs);

/* Moves the finished jobs to the end of `jobs`. */
void worker_collect(struct worker *worker, struct job_list *jobs);

/* Seconds that the device is likely still to spend on what it has been handed. */
double worker_backlog(const struct worker *worker);

#endif
