#include "client/script.h"

/* Below this, a chunk's request costs more than its copy. */
#define MIN_SLOT_BYTES (256 * KIB)

/* The ring should stay in cache, and pinning it should cost no more than using it once. */
#define MIN_RING_BYTES MIB
#define MAX_RING_BYTES (16 * MIB)
enum { TRAFFIC_PER_RING = 4, WANTED_SLOTS = 16 };

/* Copy engines are slow on shorter runs. */
enum { MIN_DIRECT_RUN_BYTES = 512 };

int64_t script_ring_bytes(int64_t bytes)
{
    int64_t ring = MIN_RING_BYTES;

    while (ring < MAX_RING_BYTES && ring * TRAFFIC_PER_RING < bytes)
        ring *= 2;
    return bytes > 0 ? ring : 0;
}

bool script_is_direct(const struct array *array, enum motion motion)
{
    const struct footprint *f = &array->shape;

    return array->at.residence == IN_SHARED && !f->items &&
           (motion == MOTION_UP || array_is_rectangle(array)) &&
           (f->rows * f->element >= MIN_DIRECT_RUN_BYTES || f->cols == 1);
}

blasd_status script_begin(struct script *script, struct blasd *b, int64_t bytes, struct error *err)
{
    const int64_t ring = script_ring_bytes(bytes);
    const int64_t slot = max64(ring / WANTED_SLOTS, MIN_SLOT_BYTES);

    /* With no ring, slots still limit the replies that are awaited. */
    *script =
        (struct script){ .b = b, .slots = ring ? ring / slot : WANTED_SLOTS, .slot_bytes = slot };
    return connection_grow_ring(b, ring, err);
}

void script_release(struct script *script)
{
    free(script->cues);
}

static void add_cue(struct script *script, struct cue cue)
{
    struct outbox *out = &script->b->link.out;

    if (script->count == script->capacity) {
        const int64_t capacity = 2 * script->count + WANTED_SLOTS;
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
    const struct place slot = { HANDLE_RING, script->count % script->slots * script->slot_bytes };

    add_cue(script,
            (struct cue){
                .motion = motion, .array = array, .block = chunk, .held_at = script->down_bytes });
    put_move(script, motion, array, chunk, (struct side){ slot, chunk.rows }, device, REPLY_WANTED);
    *(motion == MOTION_UP ? &script->up_bytes : &script->down_bytes) += block_bytes(array, chunk);
}

/* The block without the rows that none of its runs owns, which halves a triangle's traffic. */
static struct block trimmed(const struct footprint *f, struct block block)
{
    int64_t begin, end, unused;

    if (f->first_step <= 0 && f->last_step <= 0)
        return block;
    footprint_owned(f, block.col, &begin, &unused);
    footprint_owned(f, block.col + block.cols - 1, &unused, &end);
    end = min64(end, block.row + block.rows);
    block.row = max64(begin, block.row);
    block.rows = max64(end - block.row, 0);
    return block;
}

/* As many of the first runs of `rest` as fill a slot, but at least one. */
static struct block first_runs(const struct script *script, const struct array *array,
                               struct block rest)
{
    struct block runs = rest, more = rest;

    runs.cols = clamp64(script->slot_bytes / (rest.rows * array->shape.element), 1, rest.cols);
    for (; runs.cols < rest.cols; runs = more) {
        more.cols = min64(runs.cols + runs.cols / 4 + 1, rest.cols);
        if (block_bytes(array, trimmed(&array->shape, more)) > script->slot_bytes)
            break;
    }
    return trimmed(&array->shape, runs);
}

void script_move(struct script *script, enum motion motion, const struct array *array,
                 struct block block, struct place place, int64_t pitch)
{
    const int64_t longest = script->slot_bytes / array->shape.element;

    if (script_is_direct(array, motion)) {
        move_directly(script, motion, array, block, (struct side){ place, pitch });
        return;
    }
    /* A chunk is some whole runs, or else a part of one. */
    for (struct block rest = block; rest.cols > 0;) {
        const struct block runs = first_runs(script, array, rest);

        for (int64_t row = 0; row < runs.rows; row += longest) {
            const struct block chunk = { runs.row + row, runs.col, min64(longest, runs.rows - row),
                                         runs.cols };
            const struct block within = { .row = chunk.row - block.row,
                                          .col = chunk.col - block.col };
            const struct place there = { place.memory,
                                         place.offset + block_offset(array, within, pitch) };

            move_chunk(script, motion, array, chunk, (struct side){ there, pitch });
        }
        rest.col += runs.cols;
        rest.cols -= runs.cols;
    }
}
