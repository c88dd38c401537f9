/*
 * A large transfer or call, written out in advance as frames in the link's outbox. Some frames
 * are cues: their requests are answered, and most move a chunk through a slot of the ring.
 */
#ifndef CLIENT_SCRIPT_H
#define CLIENT_SCRIPT_H

#include "client/array.h"
#include "client/connection.h"

/* A status that only a transfer with `finite_only` gives, and so never reaches a user. */
#define NOT_FINITE ((blasd_status)-1)

static inline blasd_status fail_as_not_finite(struct error *err)
{
    return FAIL(err, NOT_FINITE, "the result holds an Inf or a NaN");
}

enum motion { MOTION_NONE, MOTION_UP, MOTION_DOWN };

struct cue {
    size_t frame; /* where it starts in the outbox */
    enum motion motion;
    const struct array *array;
    struct block block;
    int64_t slot;    /* its offset in the ring */
    int64_t before;  /* the cue that had that slot last, or -1 */
    int64_t held_at; /* for a download, the bytes of those before it */
    bool copied;     /* into or out of its slot */
};

/* What is left to move of a block. */
struct move {
    enum motion motion;
    const struct array *array;
    struct block block;
    struct place place; /* of the block on the device, where runs start `pitch` elements apart */
    int64_t pitch;
    int64_t runs_done, rows_done; /* the second within the next runs */
};

enum { MAX_SLOTS = 48 };

/* Slots that are used in turn. */
struct lane {
    int64_t first, slots, turn;
};

struct script {
    struct blasd *b;
    int64_t slot_bytes;
    struct lane lanes[2];         /* the second is for downloads, if it has any slots */
    int64_t last_user[MAX_SLOTS]; /* a cue, or -1 */
    struct move deferred;
    bool hold;        /* write no download to its array until all have arrived */
    bool finite_only; /* stop before the first download that holds an Inf or a NaN */
    struct cue *cues;
    int64_t count, capacity;
    int64_t up_bytes, down_bytes; /* through the ring */
    int64_t delivered;            /* after the run: the cues whose downloads were all written */
};

/* The size of ring that suits moving this many bytes. */
int64_t script_ring_bytes(const struct blasd *b, int64_t bytes);

/* Grows the ring to that size, or under a limit on shared memory to less. */
blasd_status script_fit_ring(struct blasd *b, int64_t bytes, struct error *err);

/* Whether the device can copy straight from or to the array, with no need for the ring. */
bool script_is_direct(const struct array *array, enum motion motion);

/* `bytes` is how much will go through the ring. The outbox must be empty. */
blasd_status script_begin(struct script *script, struct blasd *b, int64_t bytes, struct error *err);

/* Lets downloads run beside uploads, by giving them slots of their own. Comes before any move. */
void script_open_both_ways(struct script *script);

/* Moves a block between its array and `place`, where runs start `pitch` elements apart. */
void script_move(struct script *script, enum motion motion, const struct array *array,
                 struct block block, struct place place, int64_t pitch);

/* Likewise a download, whose chunks go between those of the next uploads, or with script_flush. */
void script_defer(struct script *script, const struct array *array, struct block block,
                  struct place place, int64_t pitch);
void script_flush(struct script *script);

/* Makes a cue of the next frame, which must want a reply. */
void script_await(struct script *script);

/* Plays the script, and empties the outbox. After a failure, any part of it may have been sent. */
blasd_status script_run(struct script *script, struct error *err);

void script_release(struct script *script);

#endif
