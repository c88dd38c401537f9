/*
 * Plays a script. Each thread does whatever is due: sending the frames that are ready, copying a
 * chunk, or waiting for a reply. So the client's copies, the device's and its kernels all overlap.
 */
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "client/bulk.h"
#include "client/script.h"
#include "client/team.h"
#include "protocol/spin.h"

#define BULKY_BYTES (4 * MIB)

struct stream {
    struct script *script;
    char *held; /* where downloads wait, if the script holds them */
    _Atomic int64_t unheld;
    _Atomic int64_t screened_bytes;   /* of downloads, which are screened in their order */
    _Atomic int64_t first_not_finite; /* a cue, or the script's count */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    _Atomic int64_t changes;    /* for threads that spin instead */
    int64_t sent, answered;     /* counts of cues; a failure is not an answer */
    int64_t next_up, next_down; /* the cues that a thread is to copy next */
    size_t sent_bytes;
    bool sending, receiving, refused;
    struct error failure;
};

/* The first from `cue` on that is an upload, or that is not. */
static int64_t cue_from(const struct script *script, int64_t cue, bool upload)
{
    while (cue < script->count && (script->cues[cue].motion == MOTION_UP) != upload)
        cue++;
    return cue;
}

static bool slot_is_free(const struct stream *s, int64_t cue)
{
    const int64_t before = s->script->cues[cue].before;

    return before < 0 || (before < s->answered && s->script->cues[before].copied);
}

static bool can_send(const struct stream *s, int64_t cue)
{
    const struct cue *c = &s->script->cues[cue];

    return cue < s->script->count && (c->motion == MOTION_UP ? c->copied : slot_is_free(s, cue));
}

static bool can_copy(const struct stream *s, int64_t cue)
{
    if (cue == s->script->count)
        return false;
    if (s->script->cues[cue].motion == MOTION_UP)
        return !s->failure.status && slot_is_free(s, cue);
    return cue < s->answered || s->script->cues[cue].motion == MOTION_NONE;
}

static void fail(struct stream *s, const struct error *err)
{
    if (!s->failure.status || err->status == BLASD_LOST)
        s->failure = *err;
}

/* Lets go of the lock, passing on to another thread whatever else may be due. */
static void step_out(struct stream *s)
{
    s->changes++;
    pthread_mutex_unlock(&s->lock);
    pthread_cond_signal(&s->changed);
}

static void await_change(struct stream *s)
{
    const double deadline = now() + SPIN_EXPECTING;
    const int64_t seen = s->changes;

    if (s->script->b->link.eager) {
        pthread_mutex_unlock(&s->lock);
        while (s->changes == seen && spin_until(deadline))
            continue;
        pthread_mutex_lock(&s->lock);
    }
    if (s->changes == seen)
        pthread_cond_wait(&s->changed, &s->lock);
}

/* A CPU device reads the ring from the cache, if it is left there. */
static struct array array_of(const struct stream *s, const struct cue *cue)
{
    struct array array = *cue->array;

    array.bulky =
        !s->script->b->zero_copy && block_bytes(&array, array_whole(&array)) >= BULKY_BYTES;
    return array;
}

/*
 * Whether this download and all before it are finite. So what has been written back is always a
 * leading part of the result. Other threads have taken the earlier ones, and the wait is short.
 */
static bool passes_screening(struct stream *s, const struct cue *cue, const char *slot)
{
    const int64_t index = cue - s->script->cues;
    const bool finite = array_is_finite(cue->array, cue->block, slot);

    while (s->screened_bytes < cue->held_at)
        sched_yield();
    if (!finite)
        s->first_not_finite = min64(s->first_not_finite, index);
    s->screened_bytes += block_bytes(cue->array, cue->block);
    return index < s->first_not_finite;
}

static blasd_status copy_chunk(struct stream *s, const struct cue *cue, struct error *err)
{
    const struct array array = array_of(s, cue);
    char *const slot = s->script->b->ring + cue->slot;

    if (cue->motion == MOTION_UP)
        array_gather(&array, cue->block, slot);
    else if (s->script->finite_only && !passes_screening(s, cue, slot))
        return fail_as_not_finite(err);
    else if (s->held)
        bulk_copy(s->held + cue->held_at, slot, (size_t)block_bytes(&array, cue->block));
    else
        array_scatter(&array, cue->block, slot);
    return BLASD_OK;
}

/* Each of these three returns false if it has nothing to do. */

static bool send_due(struct stream *s)
{
    const struct script *script = s->script;
    struct link *link = &script->b->link;
    int64_t upto = s->sent;
    blasd_status status;
    struct error err;
    size_t end;

    if (s->sending || s->failure.status)
        return false;
    while (can_send(s, upto))
        upto++;
    end = upto < script->count ? script->cues[upto].frame : link->out.bytes.size;
    if (end == s->sent_bytes)
        return false;
    s->sending = true;
    step_out(s);
    status = link_write(link, link->out.bytes.data + s->sent_bytes, end - s->sent_bytes, -1, &err);
    pthread_mutex_lock(&s->lock);
    s->sending = false;
    if (status) {
        fail(s, &err);
    } else {
        s->sent = upto;
        s->sent_bytes = end;
    }
    return true;
}

static bool copy_due(struct stream *s, int64_t *next)
{
    const struct script *script = s->script;
    struct cue *cue = &script->cues[*next];

    if (!can_copy(s, *next))
        return false;
    *next = cue_from(script, *next + 1, cue->motion == MOTION_UP);
    if (cue->motion != MOTION_NONE) {
        blasd_status status;
        struct error err;

        step_out(s);
        status = copy_chunk(s, cue, &err);
        pthread_mutex_lock(&s->lock);
        if (status)
            fail(s, &err);
    }
    cue->copied = true;
    return true;
}

static bool receive_due(struct stream *s)
{
    blasd_status status;
    struct error err;

    if (s->receiving || s->failure.status || s->answered == s->sent)
        return false;
    s->receiving = true;
    step_out(s);
    status = link_receive(&s->script->b->link, NULL, &err);
    pthread_mutex_lock(&s->lock);
    s->receiving = false;
    s->refused = status;
    if (status)
        fail(s, &err);
    else
        s->answered++;
    return true;
}

static void *play(void *argument)
{
    struct stream *s = argument;

    pthread_mutex_lock(&s->lock);
    for (;;) {
        if (send_due(s) || copy_due(s, &s->next_down) || copy_due(s, &s->next_up) || receive_due(s))
            continue;
        if (s->failure.status || min64(s->next_up, s->next_down) == s->script->count)
            break; /* what is left is in the hands of threads that are still at work */
        await_change(s);
    }
    s->changes++;
    pthread_mutex_unlock(&s->lock);
    pthread_cond_broadcast(&s->changed);
    return NULL;
}

static void *deliver_held(void *argument)
{
    struct stream *s = argument;

    for (int64_t i; (i = atomic_fetch_add(&s->unheld, 1)) < s->script->count;) {
        const struct cue *cue = &s->script->cues[i];

        if (cue->motion == MOTION_DOWN) {
            const struct array array = array_of(s, cue);

            array_scatter(&array, cue->block, s->held + cue->held_at);
        }
    }
    return NULL;
}

/* Reads the replies to what was sent before a failure was seen. */
static void drain(struct stream *s)
{
    struct error err;

    for (int64_t i = s->answered + s->refused; i < s->sent && s->failure.status != BLASD_LOST; i++)
        if (link_receive(&s->script->b->link, NULL, &err))
            fail(s, &err);
}

static blasd_status prepare(struct stream *s, struct error *err)
{
    const size_t bytes = (size_t)s->script->down_bytes;
    char *held;

    if (s->script->b->link.out.failed)
        return FAIL(err, BLASD_OUT_OF_MEMORY, "no memory for a transfer's requests");
    if (!s->script->hold || bytes == 0)
        return BLASD_OK;
    held = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (held == MAP_FAILED)
        return error_from_errno(err, "holding a result of %zu bytes", bytes);
    madvise(held, bytes, MADV_HUGEPAGE);
    s->held = held;
    return BLASD_OK;
}

blasd_status script_run(struct script *script, struct error *err)
{
    struct stream s = {
        .script = script,
        .first_not_finite = script->count,
        .next_up = cue_from(script, 0, true),
        .next_down = cue_from(script, 0, false),
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .changed = PTHREAD_COND_INITIALIZER,
    };

    if (prepare(&s, &s.failure) == BLASD_OK)
        team_run(team_size(script->up_bytes + script->down_bytes), play, &s);
    drain(&s);
    outbox_release(&script->b->link.out);
    script->delivered = s.held && s.failure.status ? 0 : min64(s.answered, s.first_not_finite);
    if (s.held) {
        if (!s.failure.status)
            team_run(team_size(script->down_bytes), deliver_held, &s);
        munmap(s.held, (size_t)script->down_bytes);
    }
    if (s.failure.status)
        *err = s.failure;
    return s.failure.status;
}
