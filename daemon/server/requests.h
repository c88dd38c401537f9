/* What each request does. See docs/protocol.md. */
#ifndef DAEMON_SERVER_REQUESTS_H
#define DAEMON_SERVER_REQUESTS_H

#include "daemon/server/connection.h"

/* Turns a request into work for the device: sets the job's kind, or else its error. */
typedef blasd_status job_handler(struct connection *c, const msgpack_object *request,
                                 struct job *job);

/* Answers from the loop. The members added to `fields` join the reply, even a failing one. */
typedef blasd_status control_handler(struct connection *c, const msgpack_object *request,
                                     json_t *fields, struct error *err);

struct request_type {
    const char *op;
    job_handler *job;
    control_handler *control;
};

/* Never NULL: an unknown op gets a handler that refuses it. */
const struct request_type *request_type(const msgpack_object *op);

/* The daemon's owner and root are. */
bool is_operator(const struct connection *c);

/* Fails unless the peer is an operator. `action` completes "only ... may". */
blasd_status require_operator(const struct connection *c, const char *action, struct error *err);

/* compute.c */
job_handler request_attach, request_alloc, request_free, request_copy, request_call, request_sync;
control_handler request_beacon, request_quote;

/* control.c */
control_handler request_hello, request_stop;
control_handler request_cache_list, request_cache_clear, request_cache_warm;

/* status.c */
control_handler request_status;
json_t *describe_device(const struct station *station);

/* named.c */
control_handler request_publish, request_open, request_unpublish, request_matrices;

/* parameters.c */
control_handler request_offer, request_reload, request_rollback, request_reset;
control_handler request_params, request_export;

/* Parks the request until the start is over, as the values in force are about to change. */
bool awaits_parameters(struct connection *c);

/* tuning.c and listing.c */
control_handler request_tune, request_tune_news, request_describe, request_model, request_kernel;

#endif
