/*
 * The process's one connection, made when it is first needed, and again after a loss or a fork.
 * If its device lacks a precision, that one gets a second connection.
 *
 * A thread of ours does all that uses it, while the caller only waits. So a signal finds the
 * program's thread as ready for it as ever, and the handler may jump away: no lock is left held.
 */
#ifndef CLIENT_DROPIN_REMOTE_H
#define CLIENT_DROPIN_REMOTE_H

#include "client/connection.h"

typedef blasd_status remote_work(struct blasd *b, void *data, struct error *err);

/*
 * Waits for other threads' work, connects if need be, and returns what `work` does. `patience` is
 * for the daemon's greeting. `work` gets a copy of the data, which is copied back: a program may
 * leave a call in ways that we do not hear of, and then the caller's stack is gone.
 */
blasd_status remote_run(remote_work *work, void *data, size_t size, enum precision precision,
                        double patience, struct error *err);

/*
 * Before a jump: stops the work that this thread awaits, if any, which so ends with BLASD_LOST.
 * Until it returns, that work may still use the caller's arrays.
 */
void remote_cancel(void);

/* Whether the daemon is being left alone after an outage. */
bool remote_is_resting(void);

/* Says so, once for each outage, and leaves the daemon alone for long enough to repay `wasted`. */
void remote_report_outage(const struct error *err, double wasted);
void remote_report_success(void);

#endif
