/* Device memory, its reuse, and the order of its users. One thread per device calls these. */
#ifndef DAEMON_DEVICE_BUFFER_H
#define DAEMON_DEVICE_BUFFER_H

#include "daemon/device/device.h"

struct buffer {
    cl_mem mem;
    char *host; /* the mapping that it wraps and owns, if any */
    int64_t bytes;
    cl_command_queue last_queue; /* that used it; NULL if none has */
    cl_event last_use;           /* NULL if that command has no event */

    /* For the pool */
    uint64_t owner; /* who alone has put anything in it, or 0 */
    double idle_since;
    struct buffer *next;
};

/* Wraps a mapping, which CPU devices then use in place and GPUs pin. Owns it only on success. */
blasd_status buffer_wrap(const struct device *device, char *host, int64_t bytes,
                         struct buffer **out, struct error *err);

/* Accepts NULL. */
void buffer_destroy(struct buffer *buffer);

/* Makes `queue` wait for the buffer's last use on another queue. Accepts NULL. */
cl_int buffer_acquire(struct buffer *buffer, cl_command_queue queue);

/* Records the command that now is the buffer's last use. Buffer and event may be NULL. */
void buffer_mark(struct buffer *buffer, cl_command_queue queue, cl_event event);

/* Whether the command has ended, well or badly. */
bool event_has_ended(cl_event event);

/* Allocating costs a GPU driver far more than a small call does, so buffers are kept a while. */
struct pool {
    const struct device *device;
    struct buffer *idle; /* the most recently used first */
    int64_t bytes;       /* idle or not */
};

enum contents {
    CONTENTS_ANY,     /* for scratch space, which no client can read */
    CONTENTS_PRIVATE, /* zeros, or what the same owner left */
};

/* `owner` is not 0. */
blasd_status pool_take(struct pool *pool, int64_t bytes, uint64_t owner, enum contents contents,
                       struct buffer **out, struct error *err);

/* The buffer may still be in use by queued commands. Accepts NULL. */
void pool_give(struct pool *pool, struct buffer *buffer);

/* Frees the buffers that have been idle for `seconds` or more. */
void pool_trim(struct pool *pool, double seconds);

#endif
