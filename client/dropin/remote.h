/*
 * The threads that run the drop-in libraries' calls on the daemon.
 *
 * A thread of ours does all the work on a connection, while the caller only waits. So the program's
 * thread can take signals as usual, and a handler may longjmp out of the call without leaving a
 * lock held.
 *
 * Up to three calls run at once, each with a thread and a channel (channel.h) of its own. The
 * second and third exist only while the program's calls overlap. If they cannot be had, or a call
 * is large against the user's quota, calls take turns on the first.
 */
#ifndef CLIENT_DROPIN_REMOTE_H
#define CLIENT_DROPIN_REMOTE_H

#include "client/transport/connection.h"

typedef blasd_status remote_work(struct blasd *b, void *data, struct error *err);

/*
 * Runs `work`, which is to do `call`, on a thread of ours, and returns its status. Work starts in
 * the order in which it came. If it has to connect first, it waits up to `hello_timeout` seconds
 * for the daemon. `work` gets a copy of `data`, which is copied back afterwards: a program may
 * leave a call in ways that we cannot detect, and then the caller's stack is gone.
 */
blasd_status remote_run(remote_work *work, void *data, size_t size, const struct call *call,
                        double hello_timeout, struct error *err);

/*
 * Call this before a jump out of a BLAS call. It cancels the work that the calling thread is
 * waiting for, if any. Work that has started ends with BLASD_LOST, and may use the caller's arrays
 * until this returns.
 */
void remote_cancel(void);

/* About how many pieces of work are running or waiting. */
int remote_job_count(void);

/* Whether we are backing off after an outage, and should not try the daemon yet. */
bool remote_is_backing_off(void);

/*
 * Prints a notice, once for each outage, and backs off for a time in proportion to the `wasted`
 * seconds. remote_report_success ends the outage.
 */
void remote_report_outage(const struct error *err, double wasted);
void remote_report_success(void);

#endif
