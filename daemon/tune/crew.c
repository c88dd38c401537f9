#include "daemon/tune/crew.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "protocol/util.h"

enum { TIMING_ATTEMPTS = 4, LULL_POLLS = 50, LULL_POLL_MICROSECONDS = 2000 };
enum { COLLECT_NANOSECONDS = 50 * 1000 * 1000, NANOSECONDS = 1000 * 1000 * 1000 };

static int64_t await_lull(const struct traffic *traffic)
{
    for (int i = 0; i < LULL_POLLS && traffic->read(traffic->context) < 0; i++)
        usleep(LULL_POLL_MICROSECONDS);
    return traffic->read(traffic->context);
}

/* Clients only ever slow a run down, so if they never pause, the least time is the truest. */
static blasd_status time_undisturbed(struct hand *hand, const struct experiment *experiment,
                                     double *least)
{
    const struct traffic *traffic = &hand->crew->traffic;
    struct assay *assay = hand->assay;

    *least = INFINITY;
    for (int attempt = 0; attempt < TIMING_ATTEMPTS; attempt++) {
        const int64_t before = await_lull(traffic);
        struct readings readings;

        assay->repeats += attempt > 0;
        if (trial_run(&hand->trial, experiment, TRIAL_TIME, &readings, &assay->error))
            return assay->error.status;
        *least = fmin(*least, readings.seconds);
        if (before >= 0 && traffic->read(traffic->context) == before)
            return BLASD_OK;
    }
    assay->disturbed = true;
    return BLASD_OK;
}

static blasd_status time_problems(struct hand *hand, struct experiment *experiment)
{
    struct assay *assay = hand->assay;
    const struct target *target = assay->target;
    double seconds, logarithm = 0;

    for (int i = 0; i < target->problem_count; i++) {
        experiment->timing = target->problems[i];
        if (time_undisturbed(hand, experiment, &seconds))
            return assay->error.status;
        assay->seconds = i ? assay->seconds : seconds;
        logarithm += target->shares[i] * log(seconds);
    }
    assay->cost = exp(logarithm);
    return BLASD_OK;
}

static blasd_status build(struct hand *hand, struct experiment *experiment)
{
    struct assay *assay = hand->assay;
    struct readings readings;

    for (int i = 0; i < assay->target->problem_count; i++) {
        experiment->timing = assay->target->problems[i];
        if (trial_run(&hand->trial, experiment, TRIAL_BUILD, &readings, &assay->error))
            return assay->error.status;
    }
    return BLASD_OK;
}

static blasd_status check(struct hand *hand, struct experiment experiment, struct cell cell)
{
    struct assay *assay = hand->assay;
    struct readings readings;

    experiment.params = params_for_trying(&assay->params, cell);
    if (trial_run(&hand->trial, &experiment, TRIAL_CHECK, &readings, &assay->error))
        return assay->error.status;
    assay->l2_norm = readings.l2_norm;
    return BLASD_OK;
}

static blasd_status conduct(struct hand *hand)
{
    struct assay *assay = hand->assay;
    pthread_rwlock_t *device = &hand->crew->device;
    const bool compiler_competes = hand->trial.device->is_cpu;
    const struct cell cell = cell_kernel(assay->target->cell, &assay->params);
    struct experiment experiment = {
        .family = cell.family,
        .precision = cell.precision,
        .params = assay->params,
        .inspection = { .skipped = ~assay->checks, .max_l2_norm = assay->max_l2_norm },
        .hurried = true,
    };
    blasd_status status = assay->timed && !compiler_competes ? build(hand, &experiment) : BLASD_OK;

    pthread_rwlock_rdlock(device);
    if (!status && assay->timed && compiler_competes)
        status = build(hand, &experiment);
    if (!status && assay->checks)
        status = check(hand, experiment, cell);
    pthread_rwlock_unlock(device);
    if (status || !assay->timed)
        return status;
    pthread_rwlock_wrlock(device);
    status = time_problems(hand, &experiment);
    pthread_rwlock_unlock(device);
    return status;
}

static void *work(void *argument)
{
    struct hand *hand = argument;
    struct crew *crew = hand->crew;

    pthread_mutex_lock(&crew->lock);
    while (!crew->closing) {
        if (!hand->assay || hand->finished) {
            pthread_cond_wait(&crew->changed, &crew->lock);
            continue;
        }
        pthread_mutex_unlock(&crew->lock);
        hand->trial.deadline = hand->assay->deadline;
        hand->assay->error.status = conduct(hand);
        pthread_mutex_lock(&crew->lock);
        hand->finished = true;
        pthread_cond_broadcast(&crew->changed);
    }
    pthread_mutex_unlock(&crew->lock);
    trial_close(&hand->trial);
    return NULL;
}

blasd_status crew_open(struct crew *crew, int size, struct trial trial, struct traffic traffic,
                       struct error *err)
{
    crew->traffic = traffic;
    crew->device = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->changed, NULL);
    for (; crew->size < size; crew->size++) {
        struct hand *hand = &crew->hands[crew->size];

        hand->crew = crew;
        hand->trial = trial;
        hand->trial.recall = &crew->recalled;
        errno = pthread_create(&hand->thread, NULL, work, hand);
        if (errno)
            return error_from_errno(err, "starting a thread");
    }
    return BLASD_OK;
}

void crew_give(struct crew *crew, int hand, struct assay *assay)
{
    pthread_mutex_lock(&crew->lock);
    crew->hands[hand].assay = assay;
    crew->hands[hand].finished = false;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

static struct assay *take_finished(struct crew *crew)
{
    for (struct hand *hand = crew->hands; hand < crew->hands + crew->size; hand++) {
        struct assay *assay = hand->assay;

        if (assay && hand->finished) {
            hand->assay = NULL;
            return assay;
        }
    }
    return NULL;
}

struct assay *crew_collect(struct crew *crew)
{
    struct assay *assay;
    struct timespec until;

    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + COLLECT_NANOSECONDS) / NANOSECONDS;
    until.tv_nsec = (until.tv_nsec + COLLECT_NANOSECONDS) % NANOSECONDS;
    pthread_mutex_lock(&crew->lock);
    while (!(assay = take_finished(crew)) &&
           pthread_cond_clockwait(&crew->changed, &crew->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    pthread_mutex_unlock(&crew->lock);
    return assay;
}

int crew_load(const struct crew *crew)
{
    int load = 0;

    for (int i = 0; i < crew->size; i++)
        load += crew->hands[i].assay != NULL;
    return load;
}

void crew_close(struct crew *crew)
{
    crew->recalled = true;
    pthread_mutex_lock(&crew->lock);
    crew->closing = true;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
    while (crew->size > 0)
        pthread_join(crew->hands[--crew->size].thread, NULL);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    pthread_rwlock_destroy(&crew->device);
}
