/* The process's one connection, made when it is first needed and again after a loss or a fork. */
#ifndef CLIENT_DROPIN_REMOTE_H
#define CLIENT_DROPIN_REMOTE_H

#include "client/connection.h"

/*
 * Waits for other threads, and connects if need be. `patience` is for the daemon's greeting. On
 * success the caller holds the connection until remote_leave, which returns `status`.
 */
blasd_status remote_enter(double patience, struct blasd **out, struct error *err);
blasd_status remote_leave(blasd_status status, const struct error *err);

/* Whether the daemon is being left alone after an outage. */
bool remote_is_resting(void);

/* Says so, once for each outage, and leaves the daemon alone for long enough to repay `wasted`. */
void remote_report_outage(const struct error *err, double wasted);
void remote_report_success(void);

#endif
