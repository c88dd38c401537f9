/*
 * One device's programs in memory. What is missing comes from the disk cache or, failing that, a
 * trial process, on libuv's thread pool. Only the loop thread calls these.
 */
#ifndef DAEMON_SERVER_SHELF_H
#define DAEMON_SERVER_SHELF_H

#include <uv.h>

#include "daemon/device/cache.h"

/* The most thread-pool threads that one shelf occupies. */
enum { SHELF_THREADS = 12 };

enum shelved_state {
    SHELVED_UNREAD,
    SHELVED_READING,
    SHELVED_UNCACHED,
    SHELVED_COMPILING,
    SHELVED_READY,
    SHELVED_FAILED,
};

struct shelved {
    struct recipe recipe;
    enum shelved_state state;
    struct program program; /* once ready */
    struct error error;     /* once failed */
    int pins;               /* users raise this to keep it from being dropped */

    /* The shelf's own */
    bool wanted;       /* otherwise it is only loaded ahead, and never compiled */
    bool found;        /* the pool thread's outcome */
    double retry_time; /* once failed */
    struct shelf *shelf;
    struct shelved *next;
    uv_work_t work;
};

/* Whether a failure was the machine's, such as a lack of descriptors, and not the program's. */
static inline bool shelved_lacked_resources(const struct shelved *p)
{
    return p->error.status == BLASD_SYSTEM_ERROR;
}

struct shelf {
    uv_loop_t *loop;
    const struct device *device;
    const struct cache *cache;
    void (*changed)(struct shelf *shelf); /* a program has become ready, or has failed */
    int64_t compiles, disk_hits;

    struct shelved *programs; /* the most recently used first */
    int reading, compiling;
    bool closed;
};

/* Finds the program, or begins to fetch it; NULL if out of memory. Valid until the loop turns. */
struct shelved *shelf_want(struct shelf *shelf, const struct recipe *recipe);

/* Begins to load the program if it is on disk. */
void shelf_load_ahead(struct shelf *shelf, const struct recipe *recipe);

/* Whether the program is ready; fetches nothing. */
bool shelf_holds(const struct shelf *shelf, const struct recipe *recipe);

/* Drops every program that is neither pinned nor being fetched. */
void shelf_clear(struct shelf *shelf);

/* Clears it, and starts nothing more. It is empty once the loop has run dry. */
void shelf_close(struct shelf *shelf);

#endif
