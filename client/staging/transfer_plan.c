#include "client/staging/transfer_plan.h"

/* Below this, a chunk's request costs more than its copy. A long transfer takes twice as much. */
#define MIN_SLOT_BYTES (256 * KIB)
#define LONG_TRANSFER_BYTES (16 * MIB)

/* Above this, the first and the last chunk keep the other threads waiting. */
#define MAX_SLOT_BYTES MIB

/* A ring that holds a quarter of a transfer is as fast as any larger one. */
#define MIN_RING_BYTES MIB
enum { TRAFFIC_PER_RING = 4, WANTED_SLOTS = 16 };

/*
 * Setting up a ring takes as long as sending 30 times its size through it. So a connection gets
 * each size only when its traffic, with the present transfer, would have repaid that.
 */
static const struct {
    int64_t traffic, ring;
} ring_sizes[] = { { 3 * GIB, MAX_SLOTS *MAX_SLOT_BYTES },
                   { 384 * MIB, 16 * MIB },
                   { 0, FIRST_RING_BYTES } };

/* After a limit has kept the ring from growing, no larger one is requested for this long. */
static const double REFUSAL_SECONDS = 30;

/*
 * Uploads and downloads alternate in bursts of this many chunks. Shorter bursts overlap less well.
 */
enum { BURST_CHUNKS = 4 };

/* The device's DMA engines are slow on shorter runs, so those are packed into the ring. */
enum { MIN_DIRECT_RUN_BYTES = 512 };

int64_t transfer_ring_bytes(const struct blasd *b, int64_t bytes)
{
    int64_t ring = MIN_RING_BYTES;
    size_t size = 0;

    while (ring < WANTED_SLOTS * MAX_SLOT_BYTES && ring * TRAFFIC_PER_RING < bytes)
        ring *= 2;
    /* With more slots, the copy threads and the two DMA engines seldom wait for one another. */
    if (!b->zero_copy && ring * TRAFFIC_PER_RING < bytes)
        ring = MAX_SLOTS * MAX_SLOT_BYTES;
    while (b->ring_traffic + bytes < ring_sizes[size].traffic)
        size++;
    ring = min64(ring, max64(ring_sizes[size].ring, b->ring_bytes));
    if (b->ring_refused_at > 0 && now() - b->ring_refused_at < REFUSAL_SECONDS)
        ring = clamp64(b->ring_bytes, MIN_RING_BYTES, ring);
    return bytes > 0 ? ring : 0;
}

blasd_status transfer_fit_ring(struct blasd *b, int64_t bytes, struct error *err)
{
    struct error refusal;

    /*
     * Collect any failure of a queued call first. Otherwise it could be mistaken for a refusal to
     * grow the ring, and be lost in the retry.
     */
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

bool transfer_is_direct(const struct array *array, enum direction direction)
{
    const struct footprint *f = &array->shape;

    return array->at.residence == IN_SHARED && !f->items &&
           (direction == MOVE_UP || array_is_rectangle(array)) &&
           (f->rows * f->element >= MIN_DIRECT_RUN_BYTES || f->cols == 1);
}

blasd_status transfer_begin(struct transfer_plan *plan, struct blasd *b, int64_t bytes,
                            struct error *err)
{
    int64_t ring = transfer_ring_bytes(b, bytes), slot;

    if (transfer_fit_ring(b, ring, err))
        return err->status;
    ring = min64(ring, b->ring_bytes);
    slot = bytes >= LONG_TRANSFER_BYTES && ring >= FIRST_RING_BYTES ? 2 * MIN_SLOT_BYTES
                                                                    : MIN_SLOT_BYTES;
    slot = clamp64(ring / WANTED_SLOTS, slot, MAX_SLOT_BYTES);
    b->ring_traffic += bytes;

    /* Even with no ring, the number of slots limits how many replies are outstanding. */
    *plan = (struct transfer_plan){ .b = b, .slot_bytes = slot };
    plan->ranges[0].slots = ring ? ring / slot : WANTED_SLOTS;
    for (int i = 0; i < MAX_SLOTS; i++)
        plan->last_user[i] = -1;
    return BLASD_OK;
}

void transfer_split_ring(struct transfer_plan *plan)
{
    const int64_t down = plan->ranges[0].slots / 2;

    plan->ranges[0].slots -= down;
    plan->ranges[1] = (struct slot_range){ .first = plan->ranges[0].slots, .slots = down };
}

void transfer_release(struct transfer_plan *plan)
{
    free(plan->chunks);
}

/* Appends the chunk, assigns it the next slot, and returns that slot's offset in the ring. */
static int64_t add_chunk(struct transfer_plan *plan, struct chunk chunk)
{
    struct slot_range *range =
        &plan->ranges[chunk.direction != MOVE_UP && plan->ranges[1].slots > 0];
    const int64_t slot = range->first + range->uses++ % range->slots;
    struct outbox *out = &plan->b->link.out;

    if (plan->count == plan->capacity) {
        const int64_t capacity = 2 * plan->count + WANTED_SLOTS;
        struct chunk *chunks = reallocarray(plan->chunks, (size_t)capacity, sizeof *chunks);

        if (!chunks) {
            out->failed = true;
            return 0;
        }
        plan->chunks = chunks;
        plan->capacity = capacity;
    }
    chunk.frame = out->bytes.size;
    chunk.slot = slot * plan->slot_bytes;
    chunk.previous = plan->last_user[slot];
    plan->last_user[slot] = plan->count;
    plan->chunks[plan->count++] = chunk;
    return chunk.slot;
}

void transfer_await(struct transfer_plan *plan)
{
    add_chunk(plan, (struct chunk){ .direction = MOVE_NONE });
}

/* The source or the destination of a copy. */
struct endpoint {
    struct place place;
    int64_t pitch; /* in elements */
};

static void put_move(struct transfer_plan *plan, enum direction direction,
                     const struct array *array, struct block block, struct endpoint host,
                     struct endpoint device, enum reply reply)
{
    const struct endpoint to = direction == MOVE_UP ? device : host;
    const struct endpoint from = direction == MOVE_UP ? host : device;
    const int64_t element = array->shape.element;
    struct copy copy = { to.place, from.place, block.rows * element, block.cols, 0, 0 };

    if (block.cols > 1) {
        copy.to_pitch = to.pitch * element;
        copy.from_pitch = from.pitch * element;
    }
    connection_put_copy(plan->b, &copy, reply);
}

static void move_directly(struct transfer_plan *plan, enum direction direction,
                          const struct array *array, struct block block, struct endpoint device)
{
    struct endpoint host = { array->at.place, array->shape.pitch };

    host.place.offset += block_offset(array, block, host.pitch);
    if (direction == MOVE_DOWN)
        transfer_await(plan);
    put_move(plan, direction, array, block, host, device,
             direction == MOVE_DOWN ? REPLY_WANTED : REPLY_NONE);
}

static void move_chunk(struct transfer_plan *plan, enum direction direction,
                       const struct array *array, struct block block, struct endpoint device)
{
    const struct chunk chunk = {
        .direction = direction,
        .array = array,
        .block = block,
        .down_at = plan->down_bytes,
        .saved_at = plan->saved_bytes,
    };
    const struct place slot = { HANDLE_RING, add_chunk(plan, chunk) };

    put_move(plan, direction, array, block, (struct endpoint){ slot, block.rows }, device,
             REPLY_WANTED);
    *(direction == MOVE_UP ? &plan->up_bytes : &plan->down_bytes) += block_bytes(array, block);
    if (direction == MOVE_DOWN && transfer_restores(plan, array))
        plan->saved_bytes += block_bytes(array, block);
}

/*
 * Returns the block without the rows that none of its runs owns. That halves a triangle's traffic.
 */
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

/* Returns as many of the first runs of `rest` as fit in a slot, but at least one. */
static struct block first_runs(const struct transfer_plan *plan, const struct array *array,
                               struct block rest)
{
    struct block runs = rest, more = rest;

    runs.cols = clamp64(plan->slot_bytes / (rest.rows * array->shape.element), 1, rest.cols);
    for (; runs.cols < rest.cols; runs = more) {
        more.cols = min64(runs.cols + runs.cols / 4 + 1, rest.cols);
        if (block_bytes(array, trimmed(&array->shape, more)) > plan->slot_bytes)
            break;
    }
    return trimmed(&array->shape, runs);
}

/*
 * Adds the move's next chunk, which is some whole runs or a part of one. Returns false if the move
 * was already complete.
 */
static bool move_next(struct transfer_plan *plan, struct move *m)
{
    struct block rest = m->block, runs, chunk;
    struct place there = m->place;

    if (m->runs_done == m->block.cols)
        return false;
    if (transfer_is_direct(m->array, m->direction)) {
        move_directly(plan, m->direction, m->array, m->block,
                      (struct endpoint){ m->place, m->pitch });
        m->runs_done = m->block.cols;
        return true;
    }
    rest.col += m->runs_done;
    rest.cols -= m->runs_done;
    chunk = runs = first_runs(plan, m->array, rest);
    chunk.row += m->rows_done;
    chunk.rows = min64(plan->slot_bytes / m->array->shape.element, runs.rows - m->rows_done);
    there.offset += block_offset(
        m->array, (struct block){ .row = chunk.row - m->block.row, .col = m->runs_done }, m->pitch);
    if (chunk.rows > 0)
        move_chunk(plan, m->direction, m->array, chunk, (struct endpoint){ there, m->pitch });
    m->rows_done += chunk.rows;
    if (m->rows_done == runs.rows) {
        m->rows_done = 0;
        m->runs_done += runs.cols;
    }
    return true;
}

void transfer_move(struct transfer_plan *plan, enum direction direction, const struct array *array,
                   struct block block, struct place place, int64_t pitch)
{
    struct move move = { direction, array, block, place, .pitch = pitch };

    for (int64_t done = 1; move_next(plan, &move); done++)
        for (int i = 0; i < BURST_CHUNKS && done % BURST_CHUNKS == 0; i++)
            move_next(plan, &plan->deferred);
}

void transfer_defer(struct transfer_plan *plan, const struct array *array, struct block block,
                    struct place place, int64_t pitch)
{
    transfer_flush(plan);
    plan->deferred = (struct move){ MOVE_DOWN, array, block, place, .pitch = pitch };
}

void transfer_flush(struct transfer_plan *plan)
{
    while (move_next(plan, &plan->deferred))
        continue;
}
