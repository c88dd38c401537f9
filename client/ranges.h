/* The address ranges of shared and device memory, known to the whole process. */
#ifndef CLIENT_RANGES_H
#define CLIENT_RANGES_H

#include "protocol/call.h"

struct blasd;

enum residence { IN_ORDINARY, IN_SHARED, IN_DEVICE };

/* Where a pointer's bytes live. */
struct location {
    enum residence residence;
    struct place place; /* unless they are in ordinary memory */
    bool read_only;
};

/* Reserves inaccessible addresses for the memory that the daemon knows as `handle`. */
blasd_status range_create(const struct blasd *owner, enum residence residence, int64_t handle,
                          int64_t bytes, void **out, struct error *err);

/* Unmaps a range of the owner's, or an orphan. Sets *handle, to 0 for an orphan. */
blasd_status range_destroy(const struct blasd *owner, void *start, int64_t *handle,
                           struct error *err);

/* Drops the contents of the owner's ranges but keeps their addresses, to recognise later uses. */
void ranges_orphan(const struct blasd *owner);

/* With an extent of 0 it cannot fail. The error's text is a predicate, lacking its subject. */
blasd_status range_locate(const struct blasd *user, const void *pointer, int64_t extent,
                          struct location *out, struct error *err);

/* Likewise a predicate. */
blasd_status range_check_writable(const struct location *at, struct error *err);

/* Makes the range that holds the pointer read-only. */
void range_freeze(const void *pointer);

/* Around fork. */
void ranges_lock(void);
void ranges_unlock(void);

#endif
