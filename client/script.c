#include "client/script.h"

/* Below this, a chunk's request costs more than its copy. */
#define MIN_SLOT_BYTES (256 * KIB)

/* Above this, the first and the last chunk keep the other threads waiting. */
#define MAX_SLOT_BYTES MIB

/* A ring is costly to set up, so it is no larger than a share of what is to pass through it. */
#define MIN_RING_BYTES MIB
enum { TRAFFIC_PER_RING = 4, WANTED_SLOTS = 16 };

/* After a refusal, the ring keeps its size for this long. */
static const double REFUSAL_SECONDS = 30;

/* Uploads and downloads take turns in this many chunks. Shorter turns overlap less well. */
enum { BURST_CHUNKS = 4 };

/* Copy engines are slow on shorter runs. */
enum { MIN_DIRECT_RUN_BYTES = 512 };

int64_t script_ring_bytes(const struct blasd *b, int64_t bytes)
{
    int64_t ring = MIN_RING_BYTES;

    while (ring < WANTED_SLOTS * MAX_SLOT_BYTES && ring * TRAFFIC_PER_RING < bytes)
        ring *= 2;
    /* With more slots, a full team and both copy engines seldom wait for one another. */
    if (!b->zero_copy && ring * TRAFFIC_PER_RING < bytes)
        ring = MAX_SLOTS * MAX_SLOT_BYTES;
    if (b->ring_refused_at > 0 && now() - b->ring_refused_at < REFUSAL_SECONDS)
        ring = clamp64(b->ring_bytes, MIN_RING_BYTES, ring);
    return bytes > 0 ? ring : 0;
}

blasd_status script_fit_ring(struct blasd *b, int64_t bytes, struct error *err)
{
    struct error refusal;

    /* A queued call's failure must not pass for a refusal, and be lost in the next try. */
    if (bytes > b->ring_bytes && b->has_queued && connection_sync(b, err))
        return err->status;
    while (connection_grow_ring(b, bytes, &refusal)) {
        if (refusal.status != BLASD_LIMIT || bytes <= MIN_RING_BYTES) {
            *err = refusal;
            return err->status;
        }
        b->ring_refused_at = now();
        bytes = min64(bytes / 2, WANTED_SLOTS * MAX_SLOT_BYTES);
    }
    return BLASD_OK;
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
    int64_t ring = script_ring_bytes(b, bytes), slot;

    if (script_fit_ring(b, ring, err))
        return err->status;
    ring = min64(ring, b->ring_bytes);
    slot = clamp64(ring / WANTED_SLOTS, MIN_SLOT_BYTES, MAX_SLOT_BYTES);

    /* With no ring, slots still limit the replies that are awaited. */
    *script = (struct script){ .b = b, .slot_bytes = slot };
    script->lanes[0].slots = ring ? ring / slot : WANTED_SLOTS;
    for (int i = 0; i < MAX_SLOTS; i++)
        script->last_user[i] = -1;
    return BLASD_OK;
}

void script_open_both_ways(struct script *script)
{
    const int64_t down = script->lanes[0].slots / 2;

    script->lanes[0].slots -= down;
    script->lanes[1] = (struct lane){ .first = script->lanes[0].slots, .slots = down };
}

void script_release(struct script *script)
{
    free(script->cues);
}

/* Returns the offset of its slot. */
static int64_t add_cue(struct script *script, struct cue cue)
{
    struct lane *lane = &script->lanes[cue.motion != MOTION_UP && script->lanes[1].slots > 0];
    const int64_t slot = lane->first + lane->turn++ % lane->slots;
    struct outbox *out = &script->b->link.out;

    if (script->count == script->capacity) {
        const int64_t capacity = 2 * script->count + WANTED_SLOTS;
        struct cue *cues = reallocarray(script->cues, (size_t)capacity, sizeof *cues);

        if (!cues) {
            out->failed = true;
            return 0;
        }
        script->cues = cues;
        script->capacity = capacity;
    }
    cue.frame = out->bytes.size;
    cue.slot = slot * script->slot_bytes;
    cue.before = script->last_user[slot];
    script->last_user[slot] = script->count;
    script->cues[script->count++] = cue;
    return cue.slot;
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
    const struct cue cue = {
        .motion = motion, .array = array, .block = chunk, .held_at = script->down_bytes
    };
    const struct place slot = { HANDLE_RING, add_cue(script, cue) };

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

/* A chunk is some whole runs, or else a part of one. Returns false if there is no more. */
static bool move_next(struct script *script, struct move *m)
{
    struct block rest = m->block, runs, chunk;
    struct place there = m->place;

    if (m->runs_done == m->block.cols)
        return false;
    if (script_is_direct(m->array, m->motion)) {
        move_directly(script, m->motion, m->array, m->block, (struct side){ m->place, m->pitch });
        m->runs_done = m->block.cols;
        return true;
    }
    rest.col += m->runs_done;
    rest.cols -= m->runs_done;
    chunk = runs = first_runs(script, m->array, rest);
    chunk.row += m->rows_done;
    chunk.rows = min64(script->slot_bytes / m->array->shape.element, runs.rows - m->rows_done);
    there.offset += block_offset(
        m->array, (struct block){ .row = chunk.row - m->block.row, .col = m->runs_done }, m->pitch);
    if (chunk.rows > 0)
        move_chunk(script, m->motion, m->array, chunk, (struct side){ there, m->pitch });
    m->rows_done += chunk.rows;
    if (m->rows_done == runs.rows) {
        m->rows_done = 0;
        m->runs_done += runs.cols;
    }
    return true;
}

void script_move(struct script *script, enum motion motion, const struct array *array,
                 struct block block, struct place place, int64_t pitch)
{
    struct move move = { motion, array, block, place, .pitch = pitch };

    for (int64_t done = 1; move_next(script, &move); done++)
        for (int i = 0; i < BURST_CHUNKS && done % BURST_CHUNKS == 0; i++)
            move_next(script, &script->deferred);
}

void script_defer(struct script *script, const struct array *array, struct block block,
                  struct place place, int64_t pitch)
{
    script_flush(script);
    script->deferred = (struct move){ MOTION_DOWN, array, block, place, .pitch = pitch };
}

void script_flush(struct script *script)
{
    while (move_next(script, &script->deferred))
        continue;
}
