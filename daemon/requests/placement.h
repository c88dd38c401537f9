/* Which device a client gets when it names none. */
#ifndef DAEMON_REQUESTS_PLACEMENT_H
#define DAEMON_REQUESTS_PLACEMENT_H

#include "daemon/server/server.h"
#include "protocol/wire/frame.h"

/*
 * Of the devices that have the precision, those of the best kind, and of these the one that should
 * serve the client soonest. Unless `precision` is a known letter, it stands for all. Never NULL.
 */
struct device_service *place_client(struct server *server, const msgpack_object *precision);

#endif
