#include "daemon/tune/trial_pool.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "protocol/util/util.h"

enum { TIMING_ATTEMPTS = 4, IDLE_POLLS = 50, IDLE_POLL_MICROSECONDS = 2000 };
enum { COLLECT_NANOSECONDS = 50 * 1000 * 1000, NANOSECONDS = 1000 * 1000 * 1000 };

static int64_t await_idle(const struct traffic *traffic)
{
    for (int i = 0; i < IDLE_POLLS && traffic->read(traffic->context) < 0; i++)
        usleep(IDLE_POLL_MICROSECONDS);
    return traffic->read(traffic->context);
}

/* Repeats a timing that clients disturb. They only slow it down, so the least time counts. */
static blasd_status time_undisturbed(struct trial_worker *worker,
                                     const struct experiment *experiment, double *least)
{
    const struct traffic *traffic = &worker->pool->traffic;
    struct candidate *candidate = worker->candidate;

    *least = INFINITY;
    for (int attempt = 0; attempt < TIMING_ATTEMPTS; attempt++) {
        const int64_t before = await_idle(traffic);
        struct readings readings;

        candidate->repeats += attempt > 0;
        if (trial_run(&worker->trial, experiment, TRIAL_TIME, &readings, &candidate->error))
            return candidate->error.status;
        *least = fmin(*least, readings.seconds);
        if (before >= 0 && traffic->read(traffic->context) == before)
            return BLASD_OK;
    }
    candidate->disturbed = true;
    return BLASD_OK;
}

static blasd_status time_problems(struct trial_worker *worker, struct experiment *experiment)
{
    struct candidate *candidate = worker->candidate;
    const struct target *target = candidate->target;
    double seconds, logarithm = 0;

    for (int i = 0; i < target->problem_count; i++) {
        experiment->timing = target->problems[i];
        if (time_undisturbed(worker, experiment, &seconds))
            return candidate->error.status;
        candidate->seconds = i ? candidate->seconds : seconds;
        logarithm += target->shares[i] * log(seconds);
    }
    candidate->cost = exp(logarithm);
    return BLASD_OK;
}

static blasd_status build(struct trial_worker *worker, struct experiment *experiment)
{
    struct candidate *candidate = worker->candidate;
    struct readings readings;

    for (int i = 0; i < candidate->target->problem_count; i++) {
        experiment->timing = candidate->target->problems[i];
        if (trial_run(&worker->trial, experiment, TRIAL_BUILD, &readings, &candidate->error))
            return candidate->error.status;
    }
    return BLASD_OK;
}

static blasd_status check(struct trial_worker *worker, struct experiment experiment,
                          struct cell cell)
{
    struct candidate *candidate = worker->candidate;
    struct readings readings;

    experiment.params = params_for_trying(&candidate->params, cell);
    if (trial_run(&worker->trial, &experiment, TRIAL_CHECK, &readings, &candidate->error))
        return candidate->error.status;
    candidate->l2_norm = readings.l2_norm;
    return BLASD_OK;
}

static blasd_status run_candidate(struct trial_worker *worker)
{
    struct candidate *candidate = worker->candidate;
    pthread_rwlock_t *device = &worker->pool->device;
    const bool compiler_competes = worker->trial.device->is_cpu;
    const struct cell cell = cell_kernel(candidate->target->cell, &candidate->params);
    struct experiment experiment = {
        .family = cell.family,
        .precision = cell.precision,
        .params = candidate->params,
        .check_options = { .skipped = ~candidate->checks, .max_l2_norm = candidate->max_l2_norm },
        .time_once = true,
    };
    blasd_status status =
        candidate->timed && !compiler_competes ? build(worker, &experiment) : BLASD_OK;

    pthread_rwlock_rdlock(device);
    if (!status && candidate->timed && compiler_competes)
        status = build(worker, &experiment);
    if (!status && candidate->checks)
        status = check(worker, experiment, cell);
    pthread_rwlock_unlock(device);
    if (status || !candidate->timed)
        return status;
    pthread_rwlock_wrlock(device);
    status = time_problems(worker, &experiment);
    pthread_rwlock_unlock(device);
    return status;
}

static void *work(void *argument)
{
    struct trial_worker *worker = argument;
    struct trial_pool *pool = worker->pool;

    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!worker->candidate || worker->finished) {
            pthread_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        pthread_mutex_unlock(&pool->lock);
        worker->trial.deadline = worker->candidate->deadline;
        worker->candidate->error.status = run_candidate(worker);
        pthread_mutex_lock(&pool->lock);
        worker->finished = true;
        pthread_cond_broadcast(&pool->changed);
    }
    pthread_mutex_unlock(&pool->lock);
    trial_close(&worker->trial);
    return NULL;
}

blasd_status trial_pool_open(struct trial_pool *pool, int size, struct trial trial,
                             struct traffic traffic, struct error *err)
{
    pool->traffic = traffic;
    pool->device = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    for (; pool->size < size; pool->size++) {
        struct trial_worker *worker = &pool->workers[pool->size];

        worker->pool = pool;
        worker->trial = trial;
        worker->trial.cancelled = &pool->cancelled;
        errno = pthread_create(&worker->thread, NULL, work, worker);
        if (errno)
            return error_from_errno(err, "starting a thread");
    }
    return BLASD_OK;
}

void trial_pool_give(struct trial_pool *pool, int worker, struct candidate *candidate)
{
    pthread_mutex_lock(&pool->lock);
    pool->workers[worker].candidate = candidate;
    pool->workers[worker].finished = false;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static struct candidate *take_finished(struct trial_pool *pool)
{
    for (struct trial_worker *worker = pool->workers; worker < pool->workers + pool->size;
         worker++) {
        struct candidate *candidate = worker->candidate;

        if (candidate && worker->finished) {
            worker->candidate = NULL;
            return candidate;
        }
    }
    return NULL;
}

struct candidate *trial_pool_collect(struct trial_pool *pool)
{
    struct candidate *candidate;
    struct timespec until;

    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + COLLECT_NANOSECONDS) / NANOSECONDS;
    until.tv_nsec = (until.tv_nsec + COLLECT_NANOSECONDS) % NANOSECONDS;
    pthread_mutex_lock(&pool->lock);
    while (!(candidate = take_finished(pool)) &&
           pthread_cond_clockwait(&pool->changed, &pool->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    pthread_mutex_unlock(&pool->lock);
    return candidate;
}

int trial_pool_load(const struct trial_pool *pool)
{
    int load = 0;

    for (int i = 0; i < pool->size; i++)
        load += pool->workers[i].candidate != NULL;
    return load;
}

void trial_pool_close(struct trial_pool *pool)
{
    pool->cancelled = true;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    while (pool->size > 0)
        pthread_join(pool->workers[--pool->size].thread, NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    pthread_rwlock_destroy(&pool->device);
}
