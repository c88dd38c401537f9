#include "daemon/server/overhead.h"

/* Of each kind, a connection may always hold this much. A hello must fit in it too. */
#define ALLOWANCE_BYTES (16 * KIB)

/* While others wait for room, a half-sent frame may stay that way for STALL_SECONDS. */
enum { TICK_MS = 10, STALL_SECONDS = 5, STALL_TICKS = STALL_SECONDS * 1000 / TICK_MS };

static const char *const descriptions[OVERHEAD_COUNT] = {
    [OVERHEAD_FRAMES] = "unfinished requests",
    [OVERHEAD_JOBS] = "queued requests",
    [OVERHEAD_REPLIES] = "unread replies",
    [OVERHEAD_HANDLES] = "memory handles",
    [OVERHEAD_OFFERS] = "parameter files that await a reload",
};

static blasd_status refuse(const struct connection *c, enum overhead kind, struct error *err)
{
    return FAIL(err, BLASD_LIMIT, "uid %u may hold at most %lld MiB of the daemon's memory in %s",
                c->peer.uid, (long long)(MAX_OVERHEAD_BYTES / MIB), descriptions[kind]);
}

void overhead_set(struct connection *c, enum overhead kind, int64_t bytes)
{
    c->account->overhead[kind] += bytes - c->overhead[kind];
    c->overhead[kind] = bytes;
}

static bool overhead_fits(const struct connection *c, enum overhead kind, int64_t bytes)
{
    return bytes <= max64(ALLOWANCE_BYTES, c->overhead[kind]) ||
           c->account->overhead[kind] - c->overhead[kind] + bytes <= MAX_OVERHEAD_BYTES;
}

blasd_status overhead_charge(struct connection *c, enum overhead kind, int64_t bytes,
                             struct error *err)
{
    if (!overhead_fits(c, kind, bytes))
        return refuse(c, kind, err);
    overhead_set(c, kind, bytes);
    return BLASD_OK;
}

static bool lacks_frame_room(const struct connection *c)
{
    return !overhead_fits(c, OVERHEAD_FRAMES, (int64_t)inbox_frame_size(&c->in));
}

/* Counts timer ticks, not clock time, so that time for which the daemon is suspended is left out.
 */
static void close_if_stalled(struct connection *c)
{
    struct error reason;

    if (!c->account->lacks_frame_room || c->overhead[OVERHEAD_FRAMES] <= ALLOWANCE_BYTES ||
        !(c->events & UV_READABLE) || ++c->stalled_ticks <= STALL_TICKS)
        return;
    refuse(c, OVERHEAD_FRAMES, &reason);
    error_prefix(&reason, "it left a request half sent for %d s, while others waited",
                 STALL_SECONDS);
    connection_dismiss(c, &reason);
}

static void tick(uv_timer_t *timer)
{
    struct server *server = CONTAINER(timer, struct server, room_timer);
    struct connection *c, *last = TAILQ_LAST(&server->waiting, connection_queue);

    for (struct account *a = LIST_FIRST(&server->accounts); a; a = LIST_NEXT(a, link))
        a->lacks_frame_room = false;
    /* Retry in the order of arrival. Those that still have no room queue again, behind `last`. */
    for (bool more = last != NULL; more && (c = TAILQ_FIRST(&server->waiting));) {
        more = c != last && last->awaits_room;
        TAILQ_REMOVE(&server->waiting, c, waiting);
        c->awaits_room = false;
        connection_retry(c);
        c->account->lacks_frame_room |= c->awaits_room && lacks_frame_room(c);
    }
    for (c = LIST_FIRST(&server->connections); c; c = LIST_NEXT(c, link))
        close_if_stalled(c);
    if (TAILQ_EMPTY(&server->waiting))
        uv_timer_stop(timer);
}

void overhead_await_room(struct connection *c)
{
    connection_park(c);
    if (!c->awaits_room)
        TAILQ_INSERT_TAIL(&c->server->waiting, c, waiting);
    c->awaits_room = true;
    if (!uv_is_active((uv_handle_t *)&c->server->room_timer))
        uv_timer_start(&c->server->room_timer, tick, TICK_MS, TICK_MS);
}

void overhead_stop_waiting(struct connection *c)
{
    if (c->awaits_room)
        TAILQ_REMOVE(&c->server->waiting, c, waiting);
    c->awaits_room = false;
}

bool overhead_admit_frame(struct connection *c)
{
    const int64_t bytes = (int64_t)inbox_frame_size(&c->in);
    struct error reason;

    if (!c->greeted && bytes > ALLOWANCE_BYTES) {
        error_set(&reason, BLASD_PROTOCOL_ERROR,
                  "the first request must be a hello of at most %lld bytes, and this has %lld",
                  (long long)ALLOWANCE_BYTES, (long long)bytes);
        connection_dismiss(c, &reason);
        return false;
    }
    if (lacks_frame_room(c)) {
        overhead_await_room(c);
        return false;
    }
    overhead_set(c, OVERHEAD_FRAMES, bytes);
    return true;
}

/* Of those over their allowance, the connection that has gone longest without reading, or NULL. */
static struct connection *slowest_reader(const struct server *server, const struct account *account)
{
    struct connection *slowest = NULL;

    for (struct connection *c = LIST_FIRST(&server->connections); c; c = LIST_NEXT(c, link))
        if (c->account == account && !c->closing &&
            c->overhead[OVERHEAD_REPLIES] > ALLOWANCE_BYTES &&
            (!slowest || c->last_sent < slowest->last_sent))
            slowest = c;
    return slowest;
}

void overhead_count_replies(struct connection *c)
{
    struct connection *slowest;
    struct error reason;

    if (c->out.bytes.size == 0 && c->out.bytes.alloc > ALLOWANCE_BYTES)
        outbox_release(&c->out);
    overhead_set(c, OVERHEAD_REPLIES, c->out.bytes.size ? (int64_t)c->out.bytes.alloc : 0);
    while (c->account->overhead[OVERHEAD_REPLIES] > MAX_OVERHEAD_BYTES &&
           (slowest = slowest_reader(c->server, c->account))) {
        refuse(slowest, OVERHEAD_REPLIES, &reason);
        connection_dismiss(slowest, &reason);
    }
}
