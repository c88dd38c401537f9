/* Copies to, from and within device memory. */
#ifndef DAEMON_DEVICE_TRANSFER_H
#define DAEMON_DEVICE_TRANSFER_H

#include "daemon/device/buffer.h"

struct transfer_side {
    struct buffer *buffer;
    bool shared; /* a client's mapping, addressed as host memory; at most one side is */
    int64_t offset, pitch;
};

/* `height` runs of `width` bytes, both at least 1. */
struct transfer {
    struct transfer_side to, from;
    int64_t width, height;
};

/* Queues the copy, whose sides may overlap, and does not wait. `done` may be NULL. */
blasd_status transfer_enqueue(struct pool *pool, const struct transfer *transfer, uint64_t owner,
                              cl_event *done, struct error *err);

#endif
