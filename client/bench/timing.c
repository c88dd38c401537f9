#include "client/bench/timing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/util/util.h"

/* Long enough that waking threads and filling caches do not reach the median. */
#define RUN_SECONDS 0.03

/* Those costs are negligible in a first call this long, so it counts unless it had to compile. */
#define LONG_CALL_SECONDS 1.0

enum { MAX_BATCHES = 4096, QUIET_MICROSECONDS = 10000, QUIET_TRIES = 100 };

static int by_value(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

double median(double values[], int64_t count)
{
    qsort(values, (size_t)count, sizeof *values, by_value);
    return values[(count - 1) / 2];
}

void wait_for_idle_threads(void)
{
    for (int i = 0; i < QUIET_TRIES; i++) {
        const clock_t start = clock();

        usleep(QUIET_MICROSECONDS);
        if (clock() - start < QUIET_MICROSECONDS / 20)
            return;
    }
}

static bool computes_on_device(const struct timing *t)
{
    return t->memory == MEMORY_DEVICE || t->library->device_only;
}

/* Whether each timed call includes copies to the device and back. */
static bool copies(const struct timing *t)
{
    return t->memory != MEMORY_DEVICE && t->library->device_only;
}

static blasd_status finish(const struct timing *t, struct error *err)
{
    return computes_on_device(t) ? t->library->wait(err) : BLASD_OK;
}

/* Resets the operands that have that kind of access to their initial values. */
static blasd_status restore(struct timing *t, enum access access, struct error *err)
{
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const struct array *a = &t->problem->arrays[i];

        if (!(a->access & access))
            continue;
        if (t->memory != MEMORY_DEVICE)
            memcpy(t->host[i], a->data, (size_t)a->bytes);
        if (t->device[i] && t->library->upload(t->device[i], a->data, a->bytes, err))
            return err->status;
    }
    return finish(t, err);
}

static blasd_status upload_inputs(struct timing *t, struct error *err)
{
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const struct array *a = &t->problem->arrays[i];

        if (a->access & ACCESS_READ && t->library->upload(t->device[i], t->host[i], a->bytes, err))
            return err->status;
    }
    return BLASD_OK;
}

static blasd_status download_outputs(struct timing *t, struct error *err)
{
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const struct array *a = &t->problem->arrays[i];

        if (a->access & ACCESS_WRITE &&
            t->library->download(t->host[i], t->device[i], a->bytes, err))
            return err->status;
    }
    return BLASD_OK;
}

static blasd_status time_calls(struct timing *t, int64_t count, double *seconds, struct error *err)
{
    const double start = now();

    for (int64_t i = 0; i < count; i++)
        if ((copies(t) && upload_inputs(t, err)) || t->library->call(err) ||
            (copies(t) && download_outputs(t, err)))
            return err->status;
    if (t->memory == MEMORY_DEVICE && t->library->wait(err))
        return err->status;
    *seconds = (now() - start) / (double)count;
    return BLASD_OK;
}

static blasd_status allocate_operand(struct timing *t, int i, struct error *err)
{
    const struct array *a = &t->problem->arrays[i];

    if (computes_on_device(t) && t->library->allocate(MEMORY_DEVICE, a->bytes, &t->device[i], err))
        return err->status;
    if (t->memory == MEMORY_SHARED)
        return t->library->allocate(MEMORY_SHARED, a->bytes, &t->host[i], err);
    return allocate_ordinary(a->bytes, &t->host[i], err);
}

static blasd_status set_up(struct timing *t, struct error *err)
{
    const double start = now();

    if (t->library->column_major_only && t->problem->call.layout == BLASD_ROW_MAJOR)
        return FAIL(err, BLASD_UNSUPPORTED, "it has no row-major layout");
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (t->problem->arrays[i].access && allocate_operand(t, i, err))
            return err->status;
    if (t->library->bind(t->problem, computes_on_device(t) ? t->device : t->host, err))
        return err->status;
    t->setup = now() - start;
    return BLASD_OK;
}

blasd_status timing_begin(struct timing *t, const struct library *library,
                          const struct problem *problem, enum memory memory, struct error *err)
{
    *t = (struct timing){
        .library = library,
        .problem = problem,
        .memory = library->allocate ? memory : MEMORY_ORDINARY,
    };
    wait_for_idle_threads();
    if (set_up(t, err) || restore(t, ACCESS_UPDATE, err) || time_calls(t, 1, &t->first_call, err)) {
        timing_end(t);
        return err->status;
    }
    t->first_call_counts =
        library->starts_warm && is_lapack(problem->call.op) && t->first_call > LONG_CALL_SECONDS;
    return BLASD_OK;
}

void timing_end(struct timing *t)
{
    for (int i = 0; i < MAX_OPERANDS; i++) {
        if (t->device[i])
            t->library->release(MEMORY_DEVICE, t->device[i]);
        if (t->memory != MEMORY_SHARED)
            free(t->host[i]);
        else if (t->host[i])
            t->library->release(MEMORY_SHARED, t->host[i]);
    }
}

blasd_status timing_run(struct timing *t, int64_t queue, double *seconds, struct error *err)
{
    const bool compounds = problem_compounds(t->problem);
    /* In the spectral routines, the peers overwrite an A that ours only reads. */
    const enum access spoiled = is_spectral(t->problem->call.op) ? ACCESS_UPDATE : ACCESS_WRITE;
    double batches[MAX_BATCHES], start;
    int count = 0;

    if (t->first_call_counts) {
        t->first_call_counts = false;
        *seconds = t->first_call;
        return BLASD_OK;
    }
    wait_for_idle_threads();
    start = now();
    /* Unless one batch takes very long, time at least two: the first may be slow. */
    do {
        if ((compounds && restore(t, spoiled, err)) || time_calls(t, queue, &batches[count++], err))
            return err->status;
    } while (count < MAX_BATCHES && now() - start < RUN_SECONDS * (count == 1 ? 3 : 1));
    *seconds = median(batches, count);
    return BLASD_OK;
}

blasd_status timing_outcome(struct timing *t, struct outcome *outcome, struct error *err)
{
    double seconds;

    if (!is_lapack(t->problem->call.op) &&
        (restore(t, ACCESS_WRITE, err) || time_calls(t, 1, &seconds, err)))
        return err->status;
    if (t->memory == MEMORY_DEVICE && download_outputs(t, err))
        return err->status;
    if (routine_finds_index(&routines[t->problem->call.op]))
        *(int64_t *)t->host[problem_operand(t->problem, P_RESULT)] -= t->library->first_index;
    for (int i = 0; i < MAX_OPERANDS; i++)
        outcome->arrays[i] = t->host[i];
    outcome->library = t->library;
    return BLASD_OK;
}
