/* One client: its socket, its frames, and the order of its replies. For the loop thread. */
#ifndef DAEMON_SERVER_CONNECTION_H
#define DAEMON_SERVER_CONNECTION_H

#include <jansson.h>
#include <sys/socket.h>

#include "daemon/model/gpu.h"
#include "daemon/server/descriptors.h"
#include "daemon/server/server.h"

struct connection {
    LIST_ENTRY(connection) link;
    struct server *server;
    struct station *station; /* NULL until a hello has been accepted, and for control clients */
    struct ucred peer;
    struct account *account;
    int64_t calls;
    int jobs; /* queued or running */
    bool greeted;
    bool in_reserve; /* its socket is, so it may only make control requests */

    struct memory **memory; /* by handle */
    int64_t memory_capacity, handles, shared_bytes, device_bytes;
    struct table *table;     /* of the request in hand, and charged to the shared quota */
    _Atomic int64_t *beacon; /* a mapping of the client's, or NULL */
    struct stack offered;    /* parameter files for its next reload */
    struct gpu description;  /* what its files have said of a GPU */
    struct pending_fds fds;

    /* overhead.c's */
    int64_t overhead[OVERHEAD_COUNT];
    TAILQ_ENTRY(connection) waiting;
    bool awaits_room;
    int stalled_ticks; /* since it last sent anything */
    double last_sent;  /* when its socket last took a reply */

    /* The rest is connection.c's own. */
    struct session session;
    int fd, events;
    uv_poll_t poll;
    struct inbox in;
    struct outbox out;
    struct job_list batch; /* made, and not yet submitted */
    int replies_owed;
    int64_t table_bytes; /* that its jobs hold for batches */
    bool parked, held, yielded, closing, ended;
    double last_active, turn_seconds;
    struct job *last_job; /* JOB_END, set aside so that closing cannot fail */
};

/* Takes over the descriptor. */
void connection_open(struct server *server, int fd);

/* Frees all that the client holds, then the connection itself, in a later turn of the loop. */
void connection_close(struct connection *c);

/* Likewise, and gives the reason to the log and to the client. */
void connection_dismiss(struct connection *c, const struct error *reason);

/* Handles a parked request again. */
void connection_retry(struct connection *c);

/* Seconds since it last had a request to serve; 0 while it has one. */
double connection_quiet_for(const struct connection *c);

/* The rest is for request handlers. */

/* Leaves the request unread until a program is ready or has failed, or its jobs are back. */
void connection_park(struct connection *c);

/* Leaves the request unread until the other clients have had a turn. */
void connection_yield(struct connection *c);

/* Frees c->table, if there is one, and refunds it. */
void connection_drop_table(struct connection *c);

/* Leaves the request unanswered, and the connection allocated, until connection_answer. */
void connection_hold(struct connection *c);

/* Ends a hold. `err` is NULL for success; `fields`, borrowed, may be NULL. */
void connection_answer(struct connection *c, json_t *fields, const struct error *err);

/* NULL if the handle is not in use. */
struct memory *connection_memory(const struct connection *c, int64_t handle);

/* Reads the unused handle that a request names, and makes room for connection_bind. */
blasd_status connection_new_handle(struct connection *c, const msgpack_object *request,
                                   int64_t *handle, struct error *err);

/* NULL memory leaves the handle unused. */
void connection_bind(struct connection *c, int64_t handle, struct memory *memory);

#endif
