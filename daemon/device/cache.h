/* Compiled programs on disk. Any thread, and any number of daemons, may use one cache. */
#ifndef DAEMON_DEVICE_CACHE_H
#define DAEMON_DEVICE_CACHE_H

#include <limits.h>

#include "daemon/device/program.h"

struct cache {
    char folder[PATH_MAX];
    int64_t max_bytes;
};

/* A missing, damaged or foreign entry is a miss. On a hit the caller frees out->bytes. */
bool cache_load(const struct cache *cache, const struct device_info *device,
                const struct recipe *recipe, struct binary *out);

/* Also evicts the least recently used entries, down to max_bytes. */
blasd_status cache_store(const struct cache *cache, const struct device_info *device,
                         const struct recipe *recipe, const struct binary *binary,
                         struct error *err);

struct cache_entry {
    const char *file;
    const char *device, *program; /* both NULL if the entry is damaged */
    int64_t bytes;
};

/* Calls `visit` for each entry, the most recently used first. */
blasd_status cache_list(const struct cache *cache,
                        void (*visit)(const struct cache_entry *, void *), void *context,
                        struct error *err);

/* Removes every entry, and counts them. */
blasd_status cache_clear(const struct cache *cache, int *removed, struct error *err);

#endif
