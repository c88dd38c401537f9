#include "client/dropin/channel.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/*
 * A call overlaps others only if it needs at most this part of the user's device memory, most of
 * which the user's other processes may be holding.
 */
static const double OVERLAPPING_SHARE = 1.0 / 32;

/* An extra connection is made only if the process has this many descriptors left. */
enum { SPARE_DESCRIPTORS = 16 };

static const double FREEING_SECONDS = 2;

/* Where the first channel sends calls: those in double precision at [1], and the others at [0]. */
static struct destination {
    char socket[PATH_MAX];
    int device;
} destinations[2];
static pthread_mutex_t destinations_lock = PTHREAD_MUTEX_INITIALIZER;

/* The most device memory that an overlapping call may need there, or 0. */
static _Atomic double overlapping_bytes[2];

static void forbid_overlapping(void)
{
    overlapping_bytes[0] = overlapping_bytes[1] = 0;
}

static void after_fork_in_child(void)
{
    pthread_mutex_init(&destinations_lock, NULL);
    forbid_overlapping();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

bool channels_can_overlap(enum precision precision, double traffic)
{
    /* A triangle takes twice the memory that it moves, and small calls keep a buffer. */
    return 2 * traffic + MIB <= overlapping_bytes[precision_is_double(precision)];
}

void channel_disconnect(struct channel *channel, struct blasd *b)
{
    if (!b)
        return;
    /* Clear it first, as another thread may fork. */
    channel->connections[b == channel->connections[1]] = NULL;
    if (!channel->extra)
        forbid_overlapping();
    connection_close(b);
}

void channel_close(struct channel *channel)
{
    for (size_t i = 0; i < COUNT(channel->connections); i++)
        channel_disconnect(channel, channel->connections[i]);
}

void channel_free_and_close(struct channel *channel)
{
    for (size_t i = 0; i < COUNT(channel->connections); i++) {
        struct blasd *const b = channel->connections[i];
        struct error ignored;

        if (!b || connection_enter(b, &ignored))
            continue;
        b->link.timeout = FREEING_SECONDS;
        for (int64_t handle = HANDLE_RING; handle < FIRST_USER_HANDLE; handle++)
            connection_put_free(b, handle);
        connection_leave(b, connection_sync(b, &ignored), &ignored);
    }
    channel_close(channel);
}

static bool suits(const struct blasd *b, bool doubles)
{
    return doubles ? b->has_double : b->has_denormals;
}

static struct blasd **place_for(struct channel *channel, bool doubles)
{
    struct blasd **const places = channel->connections;
    struct blasd **const place = &places[places[0] && !suits(places[0], doubles)];

    if (*place && !link_is_open(&(*place)->link))
        channel_disconnect(channel, *place);
    return place;
}

static void set_destination(const struct blasd *b, bool doubles)
{
    /* A device that shares the client's cores gains nothing by overlapping. */
    if (b->zero_copy || b->device_quota == 0 || overlapping_bytes[doubles] > 0)
        return;
    pthread_mutex_lock(&destinations_lock);
    memcpy(destinations[doubles].socket, b->link.socket, sizeof b->link.socket);
    destinations[doubles].device = b->index;
    pthread_mutex_unlock(&destinations_lock);
    overlapping_bytes[doubles] = OVERLAPPING_SHARE * (double)b->device_quota;
}

static blasd_status connect_first(struct blasd **place, bool doubles, double timeout,
                                  struct error *err)
{
    if (!*place &&
        connection_open(NULL, doubles ? DEVICE_FOR_DOUBLE : DEVICE_FOR_SINGLE, timeout, place, err))
        return err->status;
    if (!suits(*place, doubles))
        return FAIL(err, BLASD_UNSUPPORTED, "%s %s", (*place)->name,
                    doubles ? "lacks double precision" : "flushes denormals to zero");
    set_destination(*place, doubles);
    return BLASD_OK;
}

/* This opens none, since another thread may need the last one. The highest are given out last. */
static bool has_spare_descriptors(void)
{
    const int limit = (int)min64(sysconf(_SC_OPEN_MAX), INT_MAX);

    for (int fd = limit - SPARE_DESCRIPTORS; fd < limit; fd++)
        if (fd < 0 || fcntl(fd, F_GETFD) >= 0)
            return false;
    return true;
}

static blasd_status connect_extra(struct channel *channel, struct blasd **place, bool doubles,
                                  double timeout, struct error *err)
{
    struct destination to;

    pthread_mutex_lock(&destinations_lock);
    to = destinations[doubles];
    pthread_mutex_unlock(&destinations_lock);
    if (*place && ((*place)->index != to.device || strcmp((*place)->link.socket, to.socket) != 0))
        channel_disconnect(channel, *place);
    if (!*place && !has_spare_descriptors())
        return FAIL(err, BLASD_LIMIT, "the process has few descriptors left");
    return *place ? BLASD_OK : connection_open_extra(to.socket, to.device, timeout, place, err);
}

blasd_status channel_connect(struct channel *channel, enum precision precision, double timeout,
                             struct blasd **out, struct error *err)
{
    const bool doubles = precision_is_double(precision);
    struct blasd **const place = place_for(channel, doubles);

    if (channel->extra ? connect_extra(channel, place, doubles, timeout, err)
                       : connect_first(place, doubles, timeout, err))
        return err->status;
    *out = *place;
    return BLASD_OK;
}
