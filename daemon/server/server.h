/*
 * Accepts clients on the listening socket, and closes their connections when told to stop. What a
 * request does is up to the handlers that it is given. For the loop thread.
 */
#ifndef DAEMON_SERVER_SERVER_H
#define DAEMON_SERVER_SERVER_H

#include <jansson.h>

#include "daemon/exec/device_service.h"
#include "daemon/server/account.h"
#include "daemon/server/limits.h"

struct connection;

/* Turns a request into work for the device: sets the job's kind, or else its error. */
typedef blasd_status job_handler(struct connection *c, const msgpack_object *request,
                                 struct job *job);

/* Answers a request on the loop thread. What it adds to `fields` is sent even if it fails. */
typedef blasd_status control_handler(struct connection *c, const msgpack_object *request,
                                     json_t *fields, struct error *err);

/* Has exactly one of the two handlers. */
struct request_type {
    const char *op;
    job_handler *job;
    control_handler *control;
};

struct server_hooks {
    const struct request_type *(*request_type)(const msgpack_object *op); /* never returns NULL */
    void (*connection_closing)(struct connection *c);
    void (*stopping)(struct server *server); /* it accepts no more clients */
    void (*stopped)(struct server *server);  /* its last connection is gone */
};

struct server {
    /* The owner sets these. */
    struct server_limits limits;
    struct server_hooks hooks;
    struct device_service *services; /* the best device first */
    int service_count;

    uv_loop_t loop;
    LIST_HEAD(, connection) connections;
    LIST_HEAD(, account) accounts;
    bool stopping;

    /* Private to server.c. */
    int listener_fd;
    uv_poll_t listener;
    uv_timer_t timer;  /* resumes listening or, once it is stopping, closes idle connections */
    int accept_errno;  /* why it cannot accept clients, once that is in the log */
    double stop_time;  /* running_seconds() when it was told to stop */
    double last_drain; /* when the timer last looked for idle connections */
    double resumed;    /* when the process last continued after being suspended */

    /* Private to overhead.c. */
    TAILQ_HEAD(connection_queue, connection) waiting;
    uv_timer_t room_timer; /* runs while any connection is in `waiting` */
};

/* Creates the event loop. Returns false if `listener_fd` cannot be polled. */
bool server_open(struct server *server, int listener_fd);

/* Begins to accept clients after that delay, which replaces any earlier one. */
void server_listen_after(struct server *server, uint64_t milliseconds);

/* Handles every parked request again. See connection_park. */
void server_retry_parked(struct server *server);

/* Stops accepting, lets clients finish the calls that they have begun, and closes its handles. */
void server_stop(struct server *server);

/* Once the loop has ended. */
void server_release(struct server *server);

/* The number of connections that have a device. */
int server_clients(const struct server *server);

/* The service of the device with that index, or NULL. */
struct device_service *server_service(struct server *server, int64_t index);

#endif
