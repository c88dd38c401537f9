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

typedef blasd_status remote_work(struct blasd *b, void *argument, struct error *err);

/*
 * Waits for other threads' work, connects if need be, and returns what `work` does. `patience` is
 * for the daemon's greeting.
 */
blasd_status remote_run(remote_work *work, void *argument, enum precision precision,
                        double patience, struct error *err);

/* Whether the daemon is being left alone after an outage. */
bool remote_is_resting(void);

/* Says so, once for each outage, and leaves the daemon alone for long enough to repay `wasted`. */
void remote_report_outage(const struct error *err, double wasted);
void remote_report_success(void);

#endif
