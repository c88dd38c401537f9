/*
 * Overhead is the daemon's own memory that a connection ties up (see enum overhead). It is charged
 * to the connection's user. A little of each kind is always allowed, so that small calls go on
 * whatever the user's other connections hold. For the loop thread.
 */
#ifndef DAEMON_SERVER_OVERHEAD_H
#define DAEMON_SERVER_OVERHEAD_H

#include "daemon/server/connection.h"

/* Sets how much of that kind the connection holds. */
void overhead_set(struct connection *c, enum overhead kind, int64_t bytes);

/* Calls overhead_set if it may hold that much. Otherwise the error names the limit. */
blasd_status overhead_charge(struct connection *c, enum overhead kind, int64_t bytes,
                             struct error *err);

/*
 * Charges the full size of the frame that is arriving, so that every frame that is begun can be
 * finished. If it does not fit yet, parks the connection and returns false.
 */
bool overhead_admit_frame(struct connection *c);

/* Parks the connection until its user may have room again. */
void overhead_await_room(struct connection *c);
void overhead_stop_waiting(struct connection *c);

/* Charges for its unsent replies. Over the limit, closes the user's slowest readers. */
void overhead_count_replies(struct connection *c);

#endif
