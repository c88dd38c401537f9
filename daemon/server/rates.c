#include "daemon/server/rates.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "daemon/blas/census.h"
#include "daemon/device/transfer.h"
#include "protocol/util.h"

enum { ROUNDS = 3 };

#define DAEMON_OWNER UINT64_MAX
#define SAMPLE_BYTES (8 * MIB)

static const double GUESSED_LINK = 20e9, GUESSED_CPU_UNIT_FLOPS = 30e9,
                    GUESSED_GPU_UNIT_FLOPS = 300e9;

/* A GPU's own memory outruns its link by about this much. */
static const double GPU_MEMORY_PER_LINK = 30;

/* Each row of a solve waits for the one before it, however few bytes it has. */
static const double SUBSTITUTION_SECONDS = 20e-9;

struct call measuring_call(const struct device_info *device, enum precision precision)
{
    struct call call = sample_call(OP_GEMM, precision, device->is_cpu ? 512 : 2048);

    call.beta.re = 0;
    return call;
}

/* Waits for the event and releases it. */
static blasd_status await(cl_event event, struct error *err)
{
    const cl_int rc = clWaitForEvents(1, &event);

    clReleaseEvent(event);
    return rc == CL_SUCCESS ? BLASD_OK : error_from_cl(err, rc, "measuring the device");
}

/* Fills the buffer from the sample, and raises *link to the best rate seen. */
static blasd_status upload(struct pool *pool, struct buffer *sample, struct buffer *buffer,
                           double *link, struct error *err)
{
    for (int64_t at = 0; at < buffer->bytes; at += SAMPLE_BYTES) {
        const int64_t bytes = min64(SAMPLE_BYTES, buffer->bytes - at);
        const struct transfer t = {
            { buffer, false, at, bytes }, { sample, true, 0, bytes }, bytes, 1
        };
        const double start = now();
        cl_event done;

        if (transfer_enqueue(pool, &t, DAEMON_OWNER, &done, err) || await(done, err))
            return err->status;
        *link = fmax(*link, (double)bytes / (now() - start));
    }
    return BLASD_OK;
}

static blasd_status make_sample(const struct device *device, struct buffer **out, struct error *err)
{
    char *host =
        mmap(NULL, SAMPLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (host == MAP_FAILED)
        return error_from_errno(err, "measuring the device");
    memset(host, 0x3f, SAMPLE_BYTES); /* a normal number in every precision */
    if (buffer_wrap(device, host, SAMPLE_BYTES, out, err) == BLASD_OK)
        return BLASD_OK;
    munmap(host, SAMPLE_BYTES);
    return err->status;
}

blasd_status measure_device(const struct call *call, const struct plan *plan,
                            const struct program *const programs[], struct pool *pool,
                            struct measurement *out, struct error *err)
{
    const int64_t bytes = call->n * call->n * precision_size(call->precision);
    struct buffer *sample = NULL, *operands[OPERAND_COUNT] = { 0 };
    struct measurement m = { 0 };
    blasd_status status = make_sample(pool->device, &sample, err);

    for (int i = OPERAND_A; i <= OPERAND_C && !status; i++) {
        status = pool_take(pool, bytes, DAEMON_OWNER, CONTENTS_ANY, &operands[i], err);
        for (int round = 0; round < (i == OPERAND_C ? ROUNDS : 1) && !status; round++)
            status = upload(pool, sample, operands[i], &m.link, err);
    }
    for (int round = 0; round < ROUNDS && !status; round++) {
        const double start = now();
        cl_event done = NULL;

        status = plan_submit(plan, programs, operands, pool, DAEMON_OWNER, &done, err);
        if (!status)
            status = await(done, err);
        m.time = now();
        m.flops = fmax(m.flops, call_flops(call) / (m.time - start));
    }
    for (int i = OPERAND_A; i <= OPERAND_C; i++)
        pool_give(pool, operands[i]);
    buffer_destroy(sample);
    if (!status)
        *out = m;
    return status;
}

/* Items that share an operand each read it for themselves. */
static double kernel_traffic(const struct call *call)
{
    struct call item;

    if (call->batch_count <= 1)
        return call_traffic(call);
    item = *call;
    item.batch_count = 1;
    return call_traffic(&item) * (double)call->batch_count;
}

double estimate_call(const struct device_info *device, const struct measurement *rates,
                     const struct call *call, const struct plan *plan)
{
    const double unit_flops = device->is_cpu ? GUESSED_CPU_UNIT_FLOPS : GUESSED_GPU_UNIT_FLOPS;
    const double flops =
        rates->time > 0 ? rates->flops : unit_flops * (double)device->compute_units;
    const double link = rates->time > 0 ? rates->link : GUESSED_LINK;
    const double memory = link * (device->is_cpu ? 1 : GPU_MEMORY_PER_LINK);
    const bool solves = call->op == OP_TRSV || call->op == OP_TBSV || call->op == OP_TPSV;

    return (double)plan->launch_count * LAUNCH_SECONDS +
           (solves ? (double)call->n * SUBSTITUTION_SECONDS : 0) +
           fmax(call_flops(call) / flops, kernel_traffic(call) / memory);
}

double estimate_copy(int64_t bytes)
{
    return (double)bytes / GUESSED_LINK;
}
