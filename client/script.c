#include "client/script.h"

/* Below the least, a chunk's request costs more than its copy. The ring should stay in cache. */
#define MIN_SLOT_BYTES (128 * KIB)
#define MAX_SLOT_BYTES (2 * MIB)

/* More chunks overlap better, and need a smaller ring. */
enum { WANTED_CHUNKS = 4 * RING_SLOTS };

/* Copy engines are slow on shorter runs. */
enum { MIN_DIRECT_RUN_BYTES = 512 };

int64_t script_ring_bytes(int64_t bytes)
{
    int64_t slot = MIN_SLOT_BYTES;

    while (slot < MAX_SLOT_BYTES && slot * WANTED_CHUNKS < bytes)
        slot *= 2;
    return bytes > 0 ? slot * RING_SLOTS : 0;
}

bool script_is_direct(const struct array *array, enum motion motion)
{
    const struct footprint *f = &array->shape;

    return array->at.residence == IN_SHARED && (motion == MOTION_UP || array_is_rectangle(array)) &&
           (f->rows * f->element >= MIN_DIRECT_RUN_BYTES || f->cols == 1);
}

blasd_status script_begin(struct script *script, struct blasd *b, int64_t bytes, struct error *err)
{
    *script = (struct script){ .b = b, .slot_bytes = script_ring_bytes(bytes) / RING_SLOTS };
    return connection_grow_ring(b, script_ring_bytes(bytes), err);
}

void script_release(struct script *script)
{
    free(script->cues);
}

static void add_cue(struct script *script, struct cue cue)
{
    struct outbox *out = &script->b->link.out;

    if (script->count == script->capacity) {
        const int64_t capacity = 2 * script->count + WANTED_CHUNKS;
        struct cue *cues = reallocarray(script->cues, (size_t)capacity, sizeof *cues);

        if (!cues) {
            out->failed = true;
            return;
        }
        script->cues = cues;
        script->capacity = capacity;
    }
    cue.frame = out->bytes.size;
    script->cues[script->count++] = cue;
}

void script_await(struct script *script)
{
    add_cue(script, (struct cue){ .motion = MOTION_NONE });
}

/* Memory that holds a block. */
struct side {
    struct place place;
    int64_t pitch; /* in elements */
};

static void put_move(struct script *script, enum motion motion, const struct array *array,
                     struct block block, struct side host, struct side device, enum reply reply)
{
    const struct side to = motion == MOTION_UP ? device : host;
    const struct side from = motion == MOTION_UP ? host : device;
    const int64_t element = array->shape.element;
    struct copy copy = { to.place, from.place, block.rows * element, block.cols, 0, 0 };

    if (block.cols > 1) {
        copy.to_pitch = to.pitch * element;
        copy.from_pitch = from.pitch * element;
    }
    connection_put_copy(script->b, &copy, reply);
}

static void move_directly(struct script *script, enum motion motion, const struct array *array,
                          struct block block, struct side device)
{
    struct side host = { array->at.place, array->shape.pitch };

    host.place.offset += block_offset(array, block, host.pitch);
    if (motion == MOTION_DOWN)
        script_await(script);
    put_move(script, motion, array, block, host, device,
             motion == MOTION_DOWN ? REPLY_WANTED : REPLY_NONE);
}

static void move_chunk(struct script *script, enum motion motion, const struct array *array,
                       struct block chunk, struct side device)
{
    const struct place slot = { HANDLE_RING, script->count % RING_SLOTS * script->slot_bytes };

    add_cue(script,
            (struct cue){
                .motion = motion, .array = array, .block = chunk, .held_at = script->down_bytes });
    put_move(script, motion, array, chunk, (struct side){ slot, chunk.rows }, device, REPLY_WANTED);
    *(motion == MOTION_UP ? &script->up_bytes : &script->down_bytes) += block_bytes(array, chunk);
}

void script_move(struct script *script, enum motion motion, const struct array *array,
                 struct block block, struct place place, int64_t pitch)
{
    int64_t rows, cols;

    if (script_is_direct(array, motion)) {
        move_directly(script, motion, array, block, (struct side){ place, pitch });
        return;
    }
    /* A chunk is some whole runs, or else a part of one. */
    rows = min64(block.rows, script->slot_bytes / array->shape.element);
    cols = script->slot_bytes / (rows * array->shape.element);
    for (struct block at = { 0 }; at.col < block.cols; at.col += cols)
        for (at.row = 0; at.row < block.rows; at.row += rows) {
            const struct block chunk = { block.row + at.row, block.col + at.col,
                                         min64(rows, block.rows - at.row),
                                         min64(cols, block.cols - at.col) };
            const struct place there = { place.memory,
                                         place.offset + block_offset(array, at, pitch) };

            move_chunk(script, motion, array, chunk, (struct side){ there, pitch });
        }
}
