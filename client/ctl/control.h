/* Requests that inspect and manage the daemon. Each has a connection of its own. */
#ifndef CLIENT_CTL_CONTROL_H
#define CLIENT_CTL_CONTROL_H

#include <jansson.h>
#include <stdbool.h>

#include "client/transport/link.h"

/* Opens a connection for several requests that belong together. On success the caller closes it. */
blasd_status control_open(struct link *link, struct error *err);

/*
 * Sends `op` with the members of `fields`, which may be NULL, to the daemon that clients would
 * find. Returns the reply's fields for the caller to release, or NULL with the reason in *err.
 */
json_t *control_request(const char *op, json_t *fields, struct error *err);

/* Likewise, on an open connection. */
json_t *control_ask(struct link *link, const char *op, json_t *fields, struct error *err);

/* Sends a file's content, with a request such as "offer". */
blasd_status control_send(struct link *link, const char *op, const char *name, const char *content,
                          size_t size, struct error *err);

/*
 * Likewise for each file in a list of paths. Prints every failure but the last, which it returns.
 */
blasd_status control_send_files(struct link *link, const char *op, const json_t *paths,
                                struct error *err);

/* Whether a daemon greets us at `path`; NULL stands for the one that clients would find. */
bool daemon_answers(const char *path);

/* Stops the daemon, and returns once it is gone. */
blasd_status control_stop(struct error *err);

#endif
