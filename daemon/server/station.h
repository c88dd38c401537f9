/* A device in service: its parameters, programs, rates and worker. For the loop thread. */
#ifndef DAEMON_SERVER_STATION_H
#define DAEMON_SERVER_STATION_H

#include "daemon/server/worker.h"
#include "daemon/tune/usage.h"

struct station {
    struct device device;
    struct params asked;  /* by the files in force */
    struct params params; /* that, less any core that has had to give way */
    struct shelf shelf;
    struct worker worker;
    void (*programs_changed)(void *context);
    void *context;

    int clients;
    int64_t calls;
    int64_t memory_hits;   /* programs that calls found ready */
    double queued_seconds; /* of the jobs that the worker holds */

    struct measurement rates[PREC_COUNT];
    bool measuring[PREC_COUNT];
    struct session own; /* for measuring, and for freeing named matrices */
    struct pool_user own_user;
    uv_async_t returned;
    uv_timer_t watchdog;                 /* runs while the worker has jobs */
    int64_t watched_step, watched_ticks; /* the worker's step, and for how long it has been at it */
    uv_idle_t alertness;                 /* keeps the loop from sleeping */
    double last_busy;
    _Atomic int64_t jobs, submissions; /* a tune reads these */
    struct usage usage;
    double timeout; /* seconds by which the device may be late */
};

/* The caller has set `device` (open), `programs_changed`, `context` and `timeout`, and no more. */
blasd_status station_open(struct station *station, uv_loop_t *loop, const struct cache *cache,
                          struct error *err);

/* Begins to load the level 3 programs that are on disk, so that first calls find them ready. */
void station_load_ahead(struct station *station);

/* Calls planned from now on use these values; those already planned keep their programs. */
void station_adopt(struct station *station, const struct params *asked);

/* Begins to fetch every program. Adds their number, and how many are not yet ready, to the two. */
blasd_status station_warm(struct station *station, int *programs, int *missing, struct error *err);

/* Stops the worker, once no client is left. After the loop has run dry, close the device. */
void station_close(struct station *station);

void session_init(struct session *session, void (*returned)(struct job *job));

/* NULL if out of memory. */
struct job *job_new(struct session *session, enum job_kind kind, bool reply);

/* For a job that was never submitted. Accepts NULL. */
void job_free(struct job *job);

/*
 * Plans job->call, and pins its programs. If one has still to be fetched, sets *ready to false and
 * leaves the job unplanned: try again after programs_changed.
 */
blasd_status station_plan(struct station *station, struct job *job,
                          const int64_t offsets[OPERAND_COUNT], bool *ready, struct error *err);

/* Takes the jobs. Each is freed after its session's `returned` has seen it. */
void station_submit(struct station *station, struct session *session, struct job_list *jobs);

/* Answers at once, and begins to fetch and measure whatever is missing. */
blasd_status station_quote(struct station *station, const struct call *call, struct quote *quote,
                           struct error *err);

/* Seconds of work accepted and not yet done. */
double station_backlog(const struct station *station);

#endif
