#include "client/ctl/bench/contestant.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/util.h"

/* Long enough that waking threads and filling caches do not reach the median. */
#define TURN_SECONDS 0.03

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

void await_quiet(void)
{
    for (int i = 0; i < QUIET_TRIES; i++) {
        const clock_t start = clock();

        usleep(QUIET_MICROSECONDS);
        if (clock() - start < QUIET_MICROSECONDS / 20)
            return;
    }
}

static bool computes_on_device(const struct contestant *c)
{
    return c->memory == MEMORY_DEVICE || c->library->device_only;
}

/* Whether each timed call includes copies to the device and back. */
static bool copies(const struct contestant *c)
{
    return c->memory != MEMORY_DEVICE && c->library->device_only;
}

static blasd_status finish(const struct contestant *c, struct error *err)
{
    return computes_on_device(c) ? c->library->wait(err) : BLASD_OK;
}

/* Gives the operands with that kind of access their first values. */
static blasd_status restore(struct contestant *c, enum access access, struct error *err)
{
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        const struct array *a = &c->problem->arrays[i];

        if (!(a->access & access))
            continue;
        if (c->memory != MEMORY_DEVICE)
            memcpy(c->host[i], a->data, (size_t)a->bytes);
        if (c->device[i] && c->library->upload(c->device[i], a->data, a->bytes, err))
            return err->status;
    }
    return finish(c, err);
}

static blasd_status upload_inputs(struct contestant *c, struct error *err)
{
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        const struct array *a = &c->problem->arrays[i];

        if (a->access & ACCESS_READ && c->library->upload(c->device[i], c->host[i], a->bytes, err))
            return err->status;
    }
    return BLASD_OK;
}

static blasd_status download_outputs(struct contestant *c, struct error *err)
{
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        const struct array *a = &c->problem->arrays[i];

        if (a->access & ACCESS_WRITE &&
            c->library->download(c->host[i], c->device[i], a->bytes, err))
            return err->status;
    }
    return BLASD_OK;
}

static blasd_status time_calls(struct contestant *c, int64_t count, double *seconds,
                               struct error *err)
{
    const double start = now();

    for (int64_t i = 0; i < count; i++)
        if ((copies(c) && upload_inputs(c, err)) || c->library->call(err) ||
            (copies(c) && download_outputs(c, err)))
            return err->status;
    if (c->memory == MEMORY_DEVICE && c->library->wait(err))
        return err->status;
    *seconds = (now() - start) / (double)count;
    return BLASD_OK;
}

static blasd_status allocate_operand(struct contestant *c, enum operand i, struct error *err)
{
    const struct array *a = &c->problem->arrays[i];

    if (computes_on_device(c) && c->library->allocate(MEMORY_DEVICE, a->bytes, &c->device[i], err))
        return err->status;
    if (c->memory == MEMORY_SHARED)
        return c->library->allocate(MEMORY_SHARED, a->bytes, &c->host[i], err);
    return allocate_ordinary(a->bytes, &c->host[i], err);
}

static blasd_status set_up(struct contestant *c, struct error *err)
{
    const double start = now();

    if (c->library->column_major_only && c->problem->call.layout == BLASD_ROW_MAJOR)
        return FAIL(err, BLASD_UNSUPPORTED, "it has no row-major layout");
    for (enum operand i = 0; i < OPERAND_COUNT; i++)
        if (c->problem->arrays[i].access && allocate_operand(c, i, err))
            return err->status;
    if (c->library->bind(c->problem, computes_on_device(c) ? c->device : c->host, err))
        return err->status;
    c->setup = now() - start;
    return BLASD_OK;
}

blasd_status contestant_enter(struct contestant *c, const struct library *library,
                              const struct problem *problem, enum memory memory, struct error *err)
{
    *c = (struct contestant){
        .library = library,
        .problem = problem,
        .memory = library->allocate ? memory : MEMORY_ORDINARY,
    };
    await_quiet();
    if (set_up(c, err) || restore(c, ACCESS_UPDATE, err) || time_calls(c, 1, &c->first_call, err)) {
        contestant_leave(c);
        return err->status;
    }
    return BLASD_OK;
}

void contestant_leave(struct contestant *c)
{
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        if (c->device[i])
            c->library->release(MEMORY_DEVICE, c->device[i]);
        if (c->memory != MEMORY_SHARED)
            free(c->host[i]);
        else if (c->host[i])
            c->library->release(MEMORY_SHARED, c->host[i]);
    }
}

blasd_status contestant_take_turn(struct contestant *c, int64_t queue, double *seconds,
                                  struct error *err)
{
    const bool compounds = problem_compounds(c->problem);
    double batches[MAX_BATCHES], start;
    int count = 0;

    await_quiet();
    start = now();
    /* Two at least if they are quick, so that a slow first one alone never counts. */
    do {
        if ((compounds && restore(c, ACCESS_WRITE, err)) ||
            time_calls(c, queue, &batches[count++], err))
            return err->status;
    } while (count < MAX_BATCHES && now() - start < TURN_SECONDS * (count == 1 ? 3 : 1));
    *seconds = median(batches, count);
    return BLASD_OK;
}

blasd_status contestant_outcome(struct contestant *c, struct outcome *outcome, struct error *err)
{
    double seconds;

    if (restore(c, ACCESS_WRITE, err) || time_calls(c, 1, &seconds, err) ||
        (c->memory == MEMORY_DEVICE && download_outputs(c, err)))
        return err->status;
    if (routine_finds_index(&routines[c->problem->call.op]))
        *(int64_t *)c->host[OPERAND_RESULT] -= c->library->first_index;
    for (enum operand i = 0; i < OPERAND_COUNT; i++)
        outcome->arrays[i] = c->host[i];
    return BLASD_OK;
}
