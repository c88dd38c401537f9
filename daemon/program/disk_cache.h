/* Compiled programs on disk. Any thread, and any number of daemons, may use one cache. */
#ifndef DAEMON_PROGRAM_DISK_CACHE_H
#define DAEMON_PROGRAM_DISK_CACHE_H

#include <limits.h>

#include "daemon/program/program.h"

struct disk_cache {
    char folder[PATH_MAX];
    int64_t max_bytes;
};

/* A missing, damaged or foreign entry is a miss. On a hit the caller frees out->bytes. */
bool disk_cache_load(const struct disk_cache *cache, const struct device_info *device,
                     const struct program_key *key, struct binary *out);

/* Also evicts the least recently used entries, down to max_bytes. */
blasd_status disk_cache_store(const struct disk_cache *cache, const struct device_info *device,
                              const struct program_key *key, const struct binary *binary,
                              struct error *err);

struct cache_entry {
    const char *file;
    const char *device, *program; /* both NULL if the entry is damaged */
    int64_t bytes;
};

/* Calls `visit` for each entry, the most recently used first. */
blasd_status disk_cache_list(const struct disk_cache *cache,
                             void (*visit)(const struct cache_entry *, void *), void *context,
                             struct error *err);

/* Removes every entry, and counts them. */
blasd_status disk_cache_clear(const struct disk_cache *cache, int *removed, struct error *err);

#endif
