/* A connection's state and lifetime, and the memory that it keeps for staging. */
#ifndef CLIENT_CONNECTION_H
#define CLIENT_CONNECTION_H

#include <pthread.h>
#include <sys/queue.h>

#include "client/link.h"

/* An operand's panels take turns in at most this many buffers. */
enum { MAX_PANEL_BUFFERS = 3 };

/* The handles that the library keeps for itself. */
enum {
    HANDLE_RING = 1,
    HANDLE_WORKSPACE,
    HANDLE_LISTS,
    HANDLE_STAGING, /* and on, for each operand's buffers */
    FIRST_USER_HANDLE = HANDLE_STAGING + MAX_PANEL_BUFFERS * OPERAND_COUNT
};

struct blasd {
    LIST_ENTRY(blasd) all;

    /* From the daemon's greeting. Constant. */
    int index;
    char name[256];
    bool has_double, has_denormals, zero_copy;
    int64_t max_alloc, max_frame;

    pthread_mutex_t lock; /* for the rest */
    int cancel_state;     /* of the thread that holds the lock */
    struct link link;
    struct error gone; /* why it no longer works, if so */
    char *ring;        /* shared with the daemon */
    int64_t ring_bytes;
    double ring_refused_at; /* when a limit last kept the ring from growing, or 0 */
    int64_t waits;
    bool has_workspace;
    bool has_queued; /* calls whose failure would go to the next request that waits */
    uint64_t handles_in_use[MAX_HANDLE / 64];
};

/* The arguments are link_open's. */
blasd_status connection_open(const char *path, int device, double patience, struct blasd **out,
                             struct error *err);
void connection_close(struct blasd *b);

/* Takes the lock, unless the connection is NULL, lost or inherited. */
blasd_status connection_enter(struct blasd *b, struct error *err);

/* Gives it up and returns `status`, which if BLASD_LOST is remembered. */
blasd_status connection_leave(struct blasd *b, blasd_status status, const struct error *err);

/* The rest need the lock. */

/* For the user's memory. A handle is unused until it is marked. */
blasd_status connection_find_handle(const struct blasd *b, int64_t *handle, struct error *err);
void connection_mark_handle(struct blasd *b, int64_t handle, bool in_use);

/* Each waits for the daemon. On failure the handle stays free. */
blasd_status connection_allocate(struct blasd *b, int64_t handle, int64_t bytes, struct error *err);
blasd_status connection_share(struct blasd *b, int64_t handle, int64_t bytes, void *reserved,
                              struct error *err);

/* Likewise for the library's own use. A forked child does not inherit it; the caller unmaps it. */
blasd_status connection_share_own(struct blasd *b, int64_t handle, int64_t bytes, char **out,
                                  struct error *err);

/* Makes the ring at least this large. Its contents are then unspecified. */
blasd_status connection_grow_ring(struct blasd *b, int64_t bytes, struct error *err);

/* Each adds a whole frame to the link's outbox. */
void connection_put_alloc(struct blasd *b, int64_t handle, int64_t bytes, enum reply reply);
void connection_put_free(struct blasd *b, int64_t handle);
void connection_put_copy(struct blasd *b, const struct copy *copy, enum reply reply);

/* Sends the outbox, whose last frame alone wants a reply, and waits for that. */
blasd_status connection_await(struct blasd *b, struct error *err);
blasd_status connection_sync(struct blasd *b, struct error *err);

#endif
