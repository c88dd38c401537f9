/* Queueing a job's commands, one step at a time. For the worker thread. */
#ifndef DAEMON_EXEC_JOB_STEP_H
#define DAEMON_EXEC_JOB_STEP_H

#include "daemon/exec/worker.h"

/* A turn takes in a whole small call with its two copies, or a few chunks, or one slice. */
#define TURN_SECONDS 200e-6

/* What has become of a job after one step. */
enum progress {
    PROGRESS_DONE,      /* all its commands are queued, or it has failed */
    PROGRESS_PARTIAL,   /* it needs further steps */
    PROGRESS_SUSPENDED, /* it needs programs that are not ready */
};

/* Not while the throttle is full, nor while a sync is waiting for the whole compute queue. */
bool worker_may_queue_slice(const struct worker *worker);

/* Whether it has failed, follows a failure that is still to be reported, or has no client. */
bool job_is_skipped(const struct job *job);

/* For a job that is not skipped. Adds the time that this gives the device to the worker's turn. */
enum progress job_advance(struct worker *worker, struct job *job);

/* Frees what the job is to free or has held, even if it was skipped, and decides its outcome. */
void job_conclude(struct worker *worker, struct job *job, bool skipped);

#endif
