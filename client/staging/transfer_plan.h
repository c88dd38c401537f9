/*
 * A transfer plan holds all the requests for a large copy or call. They are written to the
 * connection's outbox in advance, and pipeline.c then sends each as it becomes ready.
 *
 * Data passes through the "ring", a buffer of memory that is shared with the daemon and divided
 * into equal "slots". A "chunk" is a request that wants a reply. Most chunks move one slot's worth
 * of an array to the device (up) or from it (down); those with MOVE_NONE only wait for the reply. A
 * "run" is a contiguous column of an array, as in array.h.
 */
#ifndef CLIENT_STAGING_TRANSFER_PLAN_H
#define CLIENT_STAGING_TRANSFER_PLAN_H

#include "client/staging/inspector.h"
#include "client/transport/connection.h"

enum direction { MOVE_NONE, MOVE_UP, MOVE_DOWN };

struct chunk {
    size_t frame; /* the offset of its request in the outbox */
    enum direction direction;
    const struct array *array;
    struct block block;
    int64_t slot;     /* the offset of its slot in the ring */
    int64_t previous; /* the chunk that used the same slot before it, or -1 */
    int64_t down_at;  /* for a download, the total size of the earlier downloads */
    int64_t saved_at; /* and of those among them that overwrite what an undo restores */
    bool saved;  /* whether what a download will overwrite is in the plan's `saved`, if needed */
    bool copied; /* whether the client has copied it into or out of its slot */
};

/* A block of an array that is being divided into chunks, and how far that has come. */
struct move {
    enum direction direction;
    const struct array *array;
    struct block block;
    struct place place; /* of the block on the device, where runs start `pitch` elements apart */
    int64_t pitch;
    int64_t runs_done, rows_done; /* rows_done counts within the runs that are not yet done */
};

enum { MAX_SLOTS = 48 };

/* A ring of this size serves any transfer fairly well. */
#define FIRST_RING_BYTES (4 * MIB)

/* Consecutive slots of the ring, which are used round-robin. */
struct slot_range {
    int64_t first, slots, uses;
};

struct transfer_plan {
    struct blasd *b;
    int64_t slot_bytes;
    struct slot_range ranges[2];  /* the second is for downloads, if it has any slots */
    int64_t last_user[MAX_SLOTS]; /* for each slot, the latest chunk that uses it, or -1 */
    struct move deferred;
    struct inspector *inspector; /* if not NULL, the transfer stops at a chunk that it rejects */
    bool undoable;               /* save what the downloads overwrite, and restore it on failure */
    bool undoes_only_inputs; /* an array that is only written overlaps no other, and is not saved */
    char *saved;             /* in the thread's undo buffer */
    struct chunk *chunks;
    int64_t count, capacity;
    int64_t up_bytes, down_bytes; /* through the ring */
    int64_t saved_bytes;
    /* set by transfer_run: all downloads before this chunk were written */
    int64_t delivered;
};

/* Whether an undoable plan saves what it overwrites of this array. */
static inline bool transfer_restores(const struct transfer_plan *plan, const struct array *array)
{
    return !plan->undoes_only_inputs || array->shape.access & ACCESS_READ;
}

/* The size of ring that suits moving this many bytes, given what the connection has moved so far.
 */
int64_t transfer_ring_bytes(const struct blasd *b, int64_t bytes);

/* Grows the ring to `bytes`, or to a smaller size if a limit on shared memory forbids that. */
blasd_status transfer_fit_ring(struct blasd *b, int64_t bytes, struct error *err);

/* Whether the device can copy straight from or to the array, with no need for the ring. */
bool transfer_is_direct(const struct array *array, enum direction direction);

/* Starts a plan that will move `bytes` through the ring. The outbox must be empty. */
blasd_status transfer_begin(struct transfer_plan *plan, struct blasd *b, int64_t bytes,
                            struct error *err);

/* Gives downloads half of the slots, so that they overlap with uploads. Call it before any move. */
void transfer_split_ring(struct transfer_plan *plan);

/*
 * Adds the requests that move a block between its array and `place` on the device, where runs start
 * `pitch` elements apart.
 */
void transfer_move(struct transfer_plan *plan, enum direction direction, const struct array *array,
                   struct block block, struct place place, int64_t pitch);

/*
 * Likewise for a download, but its chunks are interleaved with those of the following uploads.
 * transfer_flush adds any that remain.
 */
void transfer_defer(struct transfer_plan *plan, const struct array *array, struct block block,
                    struct place place, int64_t pitch);
void transfer_flush(struct transfer_plan *plan);

/* Makes the plan wait for the reply to the next request in the outbox, which must want one. */
void transfer_await(struct transfer_plan *plan);

/* Executes the plan, and empties the outbox. After a failure, any part of it may have been sent. */
blasd_status transfer_run(struct transfer_plan *plan, struct error *err);

/* After transfer_run of an undoable plan: restores what its downloads overwrote. */
void transfer_undo(struct transfer_plan *plan);

void transfer_release(struct transfer_plan *plan);

#endif
