/* The daemon runs one tune at a time, for as long as the connection that began it stays open. */
#ifndef DAEMON_REQUESTS_TUNING_H
#define DAEMON_REQUESTS_TUNING_H

#include "daemon/server/connection.h"

/* Abandons the connection's tune, if it has one. */
void tuning_forget(struct connection *c);

/* The device service that the request's "device" names; by default, the first. NULL on failure. */
struct device_service *service_asked_for(struct server *server, const msgpack_object *request,
                                         struct error *err);

#endif
