/*
 * The process's table of the address ranges that blasd_alloc has returned. It tells whether a
 * pointer is in shared, device or ordinary memory. An "orphan" is a range whose connection has
 * closed.
 */
#ifndef CLIENT_TRANSPORT_RANGES_H
#define CLIENT_TRANSPORT_RANGES_H

#include "protocol/routines/call.h"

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

/*
 * Finds where `pointer` lives, and checks that `user` may access `extent` bytes there. With an
 * extent of 0 it cannot fail. The error's text lacks a subject ("is NULL"), which the caller adds.
 */
blasd_status range_locate(const struct blasd *user, const void *pointer, int64_t extent,
                          struct location *out, struct error *err);

/* Fails if the memory is read-only. This error's text lacks its subject too. */
blasd_status range_check_writable(const struct location *at, struct error *err);

/* Makes the range that holds the pointer read-only. */
void range_freeze(const void *pointer);

/* For the fork handlers, so that the child gets a consistent table. */
void ranges_lock(void);
void ranges_unlock(void);

#endif
