/*
 * A connection's handle table. A handle is a number, chosen by the client, that stands for device
 * memory or for attached shared memory. For the loop thread.
 */
#ifndef DAEMON_SERVER_HANDLES_H
#define DAEMON_SERVER_HANDLES_H

#include "daemon/server/connection.h"

/* NULL if the handle is not in use. */
struct memory *connection_memory(const struct connection *c, int64_t handle);

/* Reads the unused handle that a request names, and grows the table for connection_bind. */
blasd_status connection_new_handle(struct connection *c, const msgpack_object *request,
                                   int64_t *handle, struct error *err);

/* Makes the handle stand for the memory. If that is NULL, the handle becomes unused. */
void connection_bind(struct connection *c, int64_t handle, struct memory *memory);

#endif
