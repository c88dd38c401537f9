#include "daemon/device/transfer.h"

#include "protocol/util/util.h"

/* Copies for buffers this small use the compute queue: synchronising two queues costs more. */
#define SMALL_BUFFER_BYTES MIB

/* Copy engines hold a pitch in 31 bits. */
#define MAX_PITCH GIB

static char *address(const struct transfer_side *side)
{
    return side->buffer->host + side->offset;
}

static cl_int enqueue_run(cl_command_queue queue, const struct transfer *t, cl_event *done)
{
    const size_t to = (size_t)t->to.offset, from = (size_t)t->from.offset, size = (size_t)t->width;

    if (t->from.shared)
        return clEnqueueWriteBuffer(queue, t->to.buffer->mem, CL_FALSE, to, size, address(&t->from),
                                    0, NULL, done);
    if (t->to.shared)
        return clEnqueueReadBuffer(queue, t->from.buffer->mem, CL_FALSE, from, size,
                                   address(&t->to), 0, NULL, done);
    return clEnqueueCopyBuffer(queue, t->from.buffer->mem, t->to.buffer->mem, from, to, size, 0,
                               NULL, done);
}

/* One command for each run, from number `first` on. */
static cl_int enqueue_runs(cl_command_queue queue, struct transfer t, int64_t first, cl_event *done)
{
    cl_int rc = CL_SUCCESS;

    t.to.offset += first * t.to.pitch;
    t.from.offset += first * t.from.pitch;
    for (int64_t left = t.height - first; left > 0 && rc == CL_SUCCESS; left--) {
        rc = enqueue_run(queue, &t, left == 1 ? done : NULL);
        t.to.offset += t.to.pitch;
        t.from.offset += t.from.pitch;
    }
    return rc;
}

static cl_int enqueue_rectangle(cl_command_queue queue, const struct transfer *t, cl_event *done)
{
    const size_t to_pitch = (size_t)t->to.pitch, from_pitch = (size_t)t->from.pitch;
    const size_t to[3] = { (size_t)t->to.offset % to_pitch, (size_t)t->to.offset / to_pitch, 0 };
    const size_t from[3] = { (size_t)t->from.offset % from_pitch,
                             (size_t)t->from.offset / from_pitch, 0 };
    const size_t start[3] = { 0, 0, 0 }, size[3] = { (size_t)t->width, (size_t)t->height, 1 };

    if (t->from.shared)
        return clEnqueueWriteBufferRect(queue, t->to.buffer->mem, CL_FALSE, to, start, size,
                                        to_pitch, 0, from_pitch, 0, address(&t->from), 0, NULL,
                                        done);
    if (t->to.shared)
        return clEnqueueReadBufferRect(queue, t->from.buffer->mem, CL_FALSE, from, start, size,
                                       from_pitch, 0, to_pitch, 0, address(&t->to), 0, NULL, done);
    return clEnqueueCopyBufferRect(queue, t->from.buffer->mem, t->to.buffer->mem, from, to, size,
                                   from_pitch, 0, to_pitch, 0, 0, NULL, done);
}

/*
 * NVIDIA's driver refuses some rectangles that end near the end of their buffer, as if it counted
 * the last run's padding. The last run is then copied separately. If the rest is refused too, every
 * run is.
 */
static cl_int enqueue_strip(cl_command_queue queue, const struct transfer *t, cl_event *done)
{
    const cl_int rc = enqueue_rectangle(queue, t, done);
    struct transfer head = *t;

    if (rc != CL_INVALID_VALUE)
        return rc;
    head.height--;
    if (enqueue_rectangle(queue, &head, NULL) != CL_SUCCESS)
        head.height = 0;
    return enqueue_runs(queue, *t, head.height, done);
}

/* How much of a run lies before the next multiple of the pitch. */
static int64_t unwrapped(const struct transfer_side *side, int64_t width)
{
    return side->shared ? width : min64(width, side->pitch - side->offset % side->pitch);
}

/* OpenCL lets an origin and a width add up to more than the pitch; not every copy engine does. */
static cl_int enqueue_strips(cl_command_queue queue, struct transfer t, cl_event *done)
{
    cl_int rc = CL_SUCCESS;

    for (int64_t left = t.width; left > 0 && rc == CL_SUCCESS;) {
        t.width = unwrapped(&t.to, unwrapped(&t.from, left));
        left -= t.width;
        rc = enqueue_strip(queue, &t, left == 0 ? done : NULL);
        t.to.offset += t.width;
        t.from.offset += t.width;
    }
    return rc;
}

static cl_int enqueue(cl_command_queue queue, struct transfer t, cl_event *done)
{
    if (t.to.pitch == t.width && t.from.pitch == t.width) {
        t.width *= t.height;
        t.height = 1;
    }
    if (t.height > 1 && t.to.pitch <= MAX_PITCH && t.from.pitch <= MAX_PITCH)
        return enqueue_strips(queue, t, done);
    return enqueue_runs(queue, t, 0, done);
}

static enum queue choose_queue(const struct device *device, const struct transfer *t)
{
    const struct buffer *on_device = t->to.shared ? t->from.buffer : t->to.buffer;

    if (device->info.zero_copy || t->to.shared == t->from.shared ||
        on_device->bytes <= SMALL_BUFFER_BYTES)
        return QUEUE_COMPUTE;
    return t->to.shared ? QUEUE_DOWN : QUEUE_UP;
}

/* The range that one side uses: a whole device buffer, or only a part of shared memory. */
static struct span span_of(const struct transfer *t, const struct transfer_side *side)
{
    const int64_t bytes = (t->height - 1) * side->pitch + t->width;

    return side->shared ? (struct span){ side->offset, side->offset + bytes } : WHOLE_BUFFER;
}

static blasd_status copy_between(const struct device *device, const struct transfer *t,
                                 cl_event *done, struct error *err)
{
    const enum queue queue = choose_queue(device, t);
    cl_int rc = buffer_acquire(t->to.buffer, device, queue, span_of(t, &t->to));

    if (rc == CL_SUCCESS)
        rc = buffer_acquire(t->from.buffer, device, queue, span_of(t, &t->from));
    if (rc == CL_SUCCESS)
        rc = enqueue(device->queues[queue], *t, done);
    if (rc != CL_SUCCESS) {
        /* Some runs may be under way, and must end before the client hears of the failure. */
        clFinish(device->queues[queue]);
        return error_from_cl(err, rc, "copying");
    }
    buffer_mark(t->to.buffer, queue, done ? *done : NULL);
    buffer_mark(t->from.buffer, queue, done ? *done : NULL);
    clFlush(device->queues[queue]);
    return BLASD_OK;
}

blasd_status transfer_enqueue(struct pool *pool, const struct transfer *transfer, uint64_t owner,
                              cl_event *done, struct error *err)
{
    struct transfer_side between = { .pitch = transfer->width };
    struct transfer out = *transfer, back = *transfer;
    blasd_status status;

    if (transfer->to.buffer != transfer->from.buffer)
        return copy_between(pool->device, transfer, done, err);

    /* OpenCL refuses overlap within a buffer, and even unequal pitches. */
    if (pool_take(pool, transfer->width * transfer->height, owner, CONTENTS_ANY, &between.buffer,
                  err))
        return err->status;
    out.to = back.from = between;
    status = copy_between(pool->device, &out, NULL, err);
    if (!status)
        status = copy_between(pool->device, &back, done, err);
    pool_give(pool, between.buffer);
    return status;
}
