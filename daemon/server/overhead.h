/*
 * The daemon's own memory that connections take, charged to their user. A little of each kind is
 * always allowed, so that small calls go on whatever the user's other connections hold.
 * For the loop thread.
 */
#ifndef DAEMON_SERVER_OVERHEAD_H
#define DAEMON_SERVER_OVERHEAD_H

#include "daemon/server/connection.h"

/* Sets how much of that kind the connection holds. */
void overhead_set(struct connection *c, enum overhead kind, int64_t bytes);

/* Whether it may hold that much. */
bool overhead_fits(const struct connection *c, enum overhead kind, int64_t bytes);

/* Sets it if it fits. Otherwise fails, and names the limit. */
blasd_status overhead_charge(struct connection *c, enum overhead kind, int64_t bytes,
                             struct error *err);

/*
 * Charges for the frame that is arriving, whole, so that those which are let in can all be
 * finished. Returns false, having parked the connection, if it must wait for room.
 */
bool overhead_admit_frame(struct connection *c);

/* Parks the connection until its user may have room again. */
void overhead_await_room(struct connection *c);
void overhead_stop_waiting(struct connection *c);

/* Charges for its unsent replies. Past the limit, closes those who have left theirs the longest. */
void overhead_count_replies(struct connection *c);

#endif
