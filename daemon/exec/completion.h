/* Waiting for the device, and returning finished jobs to the loop. For the worker thread. */
#ifndef DAEMON_EXEC_COMPLETION_H
#define DAEMON_EXEC_COMPLETION_H

#include "daemon/exec/worker.h"

/* Shows the watchdog progress, and how long the device may now take. */
void worker_begin_step(struct worker *worker);

/* Waits for one command, or with NULL for every job that is all queued. A fault ends the process.
 */
void worker_wait(struct worker *worker, cl_event event);

/* Lets the statistics know when the calls that nobody waits for have ended. */
void worker_poll_when_idle(struct worker *worker);

/* Returns a concluded job: at once, or if it is owed a reply, by way of the running jobs. */
void worker_return_job(struct worker *worker, struct job *job);

/* Whether another job may be added to those. */
bool worker_has_room(const struct worker *worker);

/* False if there are no running jobs. */
bool worker_oldest_has_ended(const struct worker *worker);

/* Waits for the oldest running job, and returns it. */
void worker_finish_oldest(struct worker *worker);

#endif
