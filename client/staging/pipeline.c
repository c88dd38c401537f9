/*
 * Executes a transfer plan (see transfer_plan.h) on one or more threads. Each thread does whichever
 * step is possible next: sending the requests that are ready, copying a chunk into or out of the
 * ring, or receiving a reply. So the client's copies, the device's copies and the kernels all
 * overlap.
 */
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/staging/copy_threads.h"
#include "client/staging/transfer_plan.h"
#include "client/staging/undo_buffer.h"
#include "protocol/util/cpus.h"
#include "protocol/util/spin.h"

/* Copies of an array at least this large bypass the caches. */
#define BULKY_BYTES MIB

/*
 * A new result is faulted in by aligned pieces, so that no two threads clear the same huge page. A
 * small result has no huge pages, and needs smaller pieces if several threads are to share it.
 */
#define HUGE_PAGE_BYTES (2 * MIB)
#define SMALL_PIECE_BYTES (256 * KIB)

/* A transfer with such a result gets more threads. Half of all may fault pages in at once. */
enum { EXTRA_THREADS = 4 };

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* since Linux 5.14; an older one refuses it, which does no harm */
#endif

struct pipeline {
    struct transfer_plan *plan;
    _Atomic int64_t checked_bytes;  /* of downloads that the inspector has seen, in order */
    _Atomic int64_t first_rejected; /* the first chunk that it rejected, else plan->count */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    _Atomic int64_t changes; /* a counter that spinning threads watch instead of `changed` */
    int64_t sent, answered;  /* counts of chunks; `answered` counts only successful replies */
    int64_t next_up, next_down, next_to_save; /* the chunks that a thread is to take next */
    size_t sent_bytes;
    bool sending, receiving, refused;
    struct error failure;

    /* The part of a newly allocated result that nobody has begun to fault in. */
    char *unfaulted, *unfaulted_end;
    int64_t piece_bytes;
    int faulting, most_faulting; /* threads */
};

/*
 * Returns the first chunk from `chunk` on that is an upload or, if `upload` is false, that is not.
 */
static int64_t chunk_from(const struct transfer_plan *plan, int64_t chunk, bool upload)
{
    while (chunk < plan->count && (plan->chunks[chunk].direction == MOVE_UP) != upload)
        chunk++;
    return chunk;
}

static bool slot_is_free(const struct pipeline *p, int64_t chunk)
{
    const int64_t previous = p->plan->chunks[chunk].previous;

    return previous < 0 || (previous < p->answered && p->plan->chunks[previous].copied);
}

static bool can_send(const struct pipeline *p, int64_t chunk)
{
    const struct chunk *c = &p->plan->chunks[chunk];

    return chunk < p->plan->count && (c->direction == MOVE_UP ? c->copied : slot_is_free(p, chunk));
}

static bool can_copy(const struct pipeline *p, int64_t chunk)
{
    if (chunk == p->plan->count)
        return false;
    if (p->plan->chunks[chunk].direction == MOVE_UP)
        return !p->failure.status && slot_is_free(p, chunk);
    return p->plan->chunks[chunk].direction == MOVE_NONE ||
           (chunk < p->answered && (!p->plan->undoable || p->plan->chunks[chunk].saved));
}

static void fail(struct pipeline *p, const struct error *err)
{
    if (!p->failure.status || err->status == BLASD_LOST)
        p->failure = *err;
}

/* Releases the lock before a slow step, and wakes another thread to look for work. */
static void unlock_and_signal(struct pipeline *p)
{
    p->changes++;
    pthread_mutex_unlock(&p->lock);
    pthread_cond_signal(&p->changed);
}

static void await_change(struct pipeline *p)
{
    const double deadline = now() + SPIN_EXPECTING;
    const int64_t seen = p->changes;

    if (p->plan->b->link.spins) {
        pthread_mutex_unlock(&p->lock);
        while (p->changes == seen && spin_until(deadline))
            continue;
        pthread_mutex_lock(&p->lock);
    }
    if (p->changes == seen)
        pthread_cond_wait(&p->changed, &p->lock);
}

/*
 * Returns the chunk's array, with `bulky` set if its copies should bypass the caches. For a CPU
 * device they never do, because it can then read the ring from the cache.
 */
static struct array array_of(const struct transfer_plan *plan, const struct chunk *chunk)
{
    struct array array = *chunk->array;

    array.bulky = !plan->b->zero_copy && block_bytes(&array, array_whole(&array)) >= BULKY_BYTES;
    return array;
}

/*
 * Returns whether the inspector accepts this download and all earlier ones. Checking in order
 * ensures that what has been written back is always a leading part of the result. Other threads are
 * already checking the earlier chunks, so the wait for them is short.
 */
static bool is_accepted_so_far(struct pipeline *p, const struct chunk *chunk, const char *slot)
{
    struct inspector *const inspector = p->plan->inspector;
    const int64_t index = chunk - p->plan->chunks;
    const bool accepted = inspector->accepts_output(inspector, chunk->array, chunk->block, slot);

    while (p->checked_bytes < chunk->down_at)
        sched_yield();
    if (!accepted)
        p->first_rejected = min64(p->first_rejected, index);
    p->checked_bytes += block_bytes(chunk->array, chunk->block);
    return index < p->first_rejected;
}

static blasd_status copy_chunk(struct pipeline *p, const struct chunk *chunk, struct error *err)
{
    struct inspector *const inspector = p->plan->inspector;
    const struct array array = array_of(p->plan, chunk);
    char *const slot = p->plan->b->ring + chunk->slot;
    const bool up = chunk->direction == MOVE_UP;

    if (inspector && !(up ? inspector->accepts_input(inspector, &array, chunk->block)
                          : is_accepted_so_far(p, chunk, slot)))
        return fail_as_rejected(err);
    if (up)
        array_gather(&array, chunk->block, slot);
    else
        array_scatter(&array, chunk->block, slot);
    return BLASD_OK;
}

/* Each of these five is called with the lock held, and returns false if it has nothing to do. */

static bool try_send(struct pipeline *p)
{
    const struct transfer_plan *plan = p->plan;
    struct link *link = &plan->b->link;
    int64_t upto = p->sent;
    blasd_status status;
    struct error err;
    size_t end;

    if (p->sending || p->failure.status)
        return false;
    while (can_send(p, upto))
        upto++;
    end = upto < plan->count ? plan->chunks[upto].frame : link->out.bytes.size;
    if (end == p->sent_bytes)
        return false;
    p->sending = true;
    unlock_and_signal(p);
    status = link_write(link, link->out.bytes.data + p->sent_bytes, end - p->sent_bytes, -1, &err);
    pthread_mutex_lock(&p->lock);
    p->sending = false;
    if (status) {
        fail(p, &err);
    } else {
        p->sent = upto;
        p->sent_bytes = end;
    }
    return true;
}

static bool try_copy(struct pipeline *p, int64_t *next)
{
    const struct transfer_plan *plan = p->plan;
    struct chunk *chunk = &plan->chunks[*next];

    if (!can_copy(p, *next))
        return false;
    *next = chunk_from(plan, *next + 1, chunk->direction == MOVE_UP);
    if (chunk->direction != MOVE_NONE) {
        blasd_status status;
        struct error err;

        unlock_and_signal(p);
        status = copy_chunk(p, chunk, &err);
        pthread_mutex_lock(&p->lock);
        if (status)
            fail(p, &err);
    }
    chunk->copied = true;
    return true;
}

static bool try_receive(struct pipeline *p)
{
    blasd_status status;
    struct error err;

    if (p->receiving || p->failure.status || p->answered == p->sent)
        return false;
    p->receiving = true;
    unlock_and_signal(p);
    status = link_receive(&p->plan->b->link, NULL, &err);
    pthread_mutex_lock(&p->lock);
    p->receiving = false;
    p->refused = status;
    if (status)
        fail(p, &err);
    else
        p->answered++;
    return true;
}

/* Takes the page faults of a block whose runs leave no gaps. No byte changes. */
static void fault_in(const struct array *array, struct block block)
{
    char *const start = array->base + block_offset(array, block, array->shape.pitch);
    const size_t before = (uintptr_t)start % (uintptr_t)getpagesize();

    if (block.cols == 1 || block.rows == array->shape.pitch)
        madvise(start - before, before + (size_t)block_bytes(array, block), MADV_POPULATE_WRITE);
}

/*
 * Saves what a download will overwrite or, if that is not needed, faults it in. That is best done
 * once the uploads are under way and the threads would only wait for the device, unless the
 * download has already arrived.
 */
static bool try_save(struct pipeline *p)
{
    const struct transfer_plan *plan = p->plan;
    struct chunk *chunk = &plan->chunks[p->next_to_save];

    if (!plan->undoable || p->next_to_save == plan->count || p->failure.status ||
        (p->next_up < plan->count && p->next_to_save >= p->answered))
        return false;
    p->next_to_save = chunk_from(plan, p->next_to_save + 1, false);
    if (chunk->direction == MOVE_DOWN) {
        const struct array array = array_of(plan, chunk);

        unlock_and_signal(p);
        if (transfer_restores(plan, &array))
            array_gather(&array, chunk->block, plan->saved + chunk->saved_at);
        else
            fault_in(&array, chunk->block);
        pthread_mutex_lock(&p->lock);
        chunk->saved = true;
    }
    return true;
}

/* Takes the result's page faults while the operands go up, rather than when it comes down. */
static bool try_fault_in(struct pipeline *p)
{
    const _Atomic bool *cancelled = p->plan->b->link.cancelled;
    char *const start = p->unfaulted;
    int64_t bytes;

    if (start == p->unfaulted_end || p->faulting == p->most_faulting || p->failure.status ||
        (cancelled && *cancelled))
        return false;
    bytes = min64(p->piece_bytes - (int64_t)((uintptr_t)start % (uintptr_t)p->piece_bytes),
                  p->unfaulted_end - start);
    p->unfaulted += bytes;
    p->faulting++;
    unlock_and_signal(p);
    madvise(start, (size_t)bytes, MADV_POPULATE_WRITE);
    pthread_mutex_lock(&p->lock);
    p->faulting--;
    return true;
}

static void run_pipeline(void *argument)
{
    struct pipeline *p = argument;

    pthread_mutex_lock(&p->lock);
    for (;;) {
        if (try_send(p) || try_copy(p, &p->next_down) || try_fault_in(p) ||
            try_copy(p, &p->next_up) || try_save(p) || try_receive(p))
            continue;
        if (p->failure.status || min64(p->next_up, p->next_down) == p->plan->count)
            break; /* the threads that are still working will finish the rest */
        await_change(p);
    }
    p->changes++;
    pthread_mutex_unlock(&p->lock);
    pthread_cond_broadcast(&p->changed);
}

struct restoration {
    const struct transfer_plan *plan;
    _Atomic int64_t next;
};

static void restore_chunks(void *argument)
{
    struct restoration *r = argument;

    for (int64_t i; (i = r->next++) < r->plan->count;) {
        const struct chunk *chunk = &r->plan->chunks[i];

        if (chunk->saved && chunk->copied && transfer_restores(r->plan, chunk->array)) {
            const struct array array = array_of(r->plan, chunk);

            array_scatter(&array, chunk->block, r->plan->saved + chunk->saved_at);
        }
    }
}

void transfer_undo(struct transfer_plan *plan)
{
    copy_threads_run(copy_thread_count(plan->saved_bytes), false, restore_chunks,
                     &(struct restoration){ plan });
    plan->delivered = 0;
}

/* Reads the replies to what was sent before a failure was seen. */
static void drain(struct pipeline *p)
{
    struct error err;

    for (int64_t i = p->answered + p->refused; i < p->sent && p->failure.status != BLASD_LOST; i++)
        if (link_receive(&p->plan->b->link, NULL, &err))
            fail(p, &err);
}

/* Sets the range to fault in, if the result is contiguous and its middle page is not in memory. */
static void find_fresh_pages(struct pipeline *p, const struct array *result)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    const int64_t bytes = block_bytes(result, array_whole(result));
    char *const start = result->base + -(uintptr_t)result->base % page;
    unsigned char resident;

    if (result->shape.access != ACCESS_WRITE || bytes < 2 * SMALL_PIECE_BYTES ||
        !array_is_rectangle(result) || footprint_extent(&result->shape) != bytes ||
        mincore(start + (uintptr_t)bytes / 2 / page * page, 1, &resident) != 0 || resident & 1)
        return;
    p->piece_bytes = bytes < 2 * HUGE_PAGE_BYTES ? SMALL_PIECE_BYTES : HUGE_PAGE_BYTES;
    p->unfaulted = start;
    p->unfaulted_end = start + (uintptr_t)(result->base + bytes - start) / page * page;
}

static blasd_status prepare(struct pipeline *p, struct error *err)
{
    const size_t bytes = (size_t)p->plan->saved_bytes;

    if (p->plan->b->link.out.failed)
        return FAIL(err, BLASD_OUT_OF_MEMORY, "no memory for a transfer's requests");
    if (!p->plan->undoable || bytes == 0)
        return BLASD_OK;
    p->plan->saved = undo_buffer_get(bytes);
    if (!p->plan->saved)
        return error_from_errno(err, "saving %zu bytes that a result will overwrite", bytes);
    return BLASD_OK;
}

blasd_status transfer_run(struct transfer_plan *plan, struct error *err)
{
    struct pipeline p = {
        .plan = plan,
        .first_rejected = plan->count,
        .next_up = chunk_from(plan, 0, true),
        .next_down = chunk_from(plan, 0, false),
        .next_to_save = chunk_from(plan, 0, false),
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    int threads = copy_thread_count(plan->up_bytes + plan->down_bytes);

    if (!plan->b->zero_copy && p.next_down < plan->count &&
        plan->chunks[p.next_down].direction == MOVE_DOWN)
        find_fresh_pages(&p, plan->chunks[p.next_down].array);
    threads += p.unfaulted ? EXTRA_THREADS : 0;
    p.most_faulting = p.unfaulted ? ((int)min64(threads, usable_cpus()) + 1) / 2 : 0;
    if (prepare(&p, &p.failure) == BLASD_OK)
        copy_threads_run(threads, plan->b->link.spins, run_pipeline, &p);
    drain(&p);
    outbox_release(&plan->b->link.out);
    plan->delivered = min64(p.answered, p.first_rejected);
    if (p.failure.status && plan->undoable)
        transfer_undo(plan);
    if (p.failure.status)
        *err = p.failure;
    return p.failure.status;
}
