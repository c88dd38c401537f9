/* The serving process: its loop, its devices and its clients. */
#ifndef DAEMON_SERVER_SERVER_H
#define DAEMON_SERVER_SERVER_H

#include "daemon/options.h"
#include "daemon/server/reload.h"
#include "daemon/server/station.h"

struct server {
    const struct options *options;
    uv_loop_t loop;
    struct cache cache;
    struct station *stations; /* the best first */
    int station_count;
    LIST_HEAD(, connection) connections;
    LIST_HEAD(, account) accounts;
    struct reloader reloader;
    struct tune *tune; /* NULL if there is none */
    double started;
    double stop_time;        /* the running_seconds when it was told to stop, or 0 */
    double drained, resumed; /* while it stops: when it last looked, and when a pause last ended */
    int accept_errno;        /* why it cannot accept clients, once that is in the log */

    uv_poll_t listener;
    uv_signal_t signals[3];
    uv_timer_t timer; /* resumes listening, or ends the draining */

    /* overhead.c's */
    TAILQ_HEAD(connection_queue, connection) waiting;
    uv_timer_t room_timer; /* runs while any connection waits */
};

/* Serves on INHERITED_FD until told to stop. Returns the exit status. */
int serve(const struct options *options);

/* Stops accepting, lets clients finish the calls that they have begun, and ends the loop. */
void server_stop(struct server *server);

/* Connections that have a device. */
int server_clients(const struct server *server);

/* The station of that device index. NULL if there is none. */
struct station *server_station(struct server *server, int64_t index);

#endif
