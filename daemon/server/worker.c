#include "daemon/server/worker.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/device/transfer.h"
#include "daemon/log.h"
#include "daemon/server/supervisor.h"
#include "protocol/spin.h"

/* Jobs that may await the device. Short ones need more, to keep both copy engines supplied. */
enum { MAX_RUNNING = 4, MAX_SHORT_RUNNING = 16 };
static const double SHORT_RUNNING_SECONDS = 1e-3;

/* How often an idle worker looks whether the calls that nobody waits for have ended. */
enum { SETTLE_NANOSECONDS = 1000 * 1000 };

/* An event costs a few microseconds. Shorter commands that nobody waits for go without. */
static const double EVENT_WORTHY_SECONDS = 20e-6;

/* A turn takes in a whole small call, with its two copies, or one chunk or panel. */
static const double TURN_SECONDS = 200e-6;

/* What one session may queue on the device ahead of a client that has yet to ask. */
static const double MAX_UNWAITED_SECONDS = 2e-3;

static const double POOL_IDLE_SECONDS = 10;

/* Work may take this many times its estimate, as on a CPU that others use too. */
static const double ESTIMATE_SLACK = 100;

static void begin_step(struct worker *worker)
{
    worker->steps++;
    worker->step_seconds = ESTIMATE_SLACK * worker->unwaited_seconds;
}

/* Waits for one command, or with NULL for all. */
static void wait_for_device(struct worker *worker, cl_event event)
{
    const struct device *device = worker->pool.device;
    cl_int rc = CL_SUCCESS;
    struct error err;

    worker->blocked_since = now();
    if (event)
        rc = clWaitForEvents(1, &event);
    else
        rc = clFinish(device->queues[QUEUE_COMPUTE]);
    for (enum queue q = QUEUE_UP; q <= QUEUE_DOWN && !event && worker->has_copied && !rc; q++)
        rc = clFinish(device->queues[q]);
    worker->has_copied &= event != NULL;
    worker->blocked_since = 0;
    if (rc != CL_SUCCESS) {
        /* Only a new process clears a device fault. Clients see the connection drop. */
        error_set_cl(&err, rc, device->info.name);
        log_line("device fault: %s", err.text);
        _exit(EXIT_RESTART);
    }
    if (!event)
        worker->busy_until = worker->unwaited_seconds = 0;
}

static void settle_when_idle(struct worker *worker)
{
    cl_command_queue queue = worker->pool.device->queues[QUEUE_COMPUTE];

    if (!worker->marker) {
        worker->marked = worker->tally.end;
        clEnqueueMarkerWithWaitList(queue, 0, NULL, &worker->marker);
        clFlush(queue);
    }
    if (worker->marker && !event_has_ended(worker->marker))
        return;
    tally_settle(&worker->tally, worker->marked);
    if (worker->marker)
        clReleaseEvent(worker->marker);
    worker->marker = NULL;
}

/* Without an event, another queue can only wait for all that is in this one. */
static cl_event *event_for(struct job *job)
{
    bool overlaps = job->kind == JOB_COPY;

    for (int i = 0; i < OPERAND_COUNT; i++)
        overlaps |= job->memory[i] && (job->memory[i]->buffer->uses[QUEUE_UP].queue ||
                                       job->memory[i]->buffer->uses[QUEUE_DOWN].queue);
    return job->reply || (overlaps && job->seconds > EVENT_WORTHY_SECONDS) ? &job->event : NULL;
}

static blasd_status allocate(struct worker *worker, struct job *job)
{
    struct memory *memory = job->memory[0];
    blasd_status status;

    /* Charged here, so that the frees queued before it count. */
    if (quota_charge(memory->quota, memory->bytes, &job->error))
        return job->error.status;
    status = memory->shared ? buffer_wrap(worker->pool.device, memory->shared, memory->bytes,
                                          &memory->buffer, &job->error)
                            : pool_take(&worker->pool, memory->bytes, job->session->id,
                                        CONTENTS_PRIVATE, &memory->buffer, &job->error);
    if (status)
        quota_refund(memory->quota, memory->bytes);
    return status;
}

static void release(struct worker *worker, struct memory *memory)
{
    if (--memory->holders > 0)
        return;
    if (memory->buffer)
        quota_refund(memory->quota, memory->bytes);
    if (!memory->shared)
        pool_give(&worker->pool, memory->buffer);
    else if (memory->buffer)
        buffer_destroy(memory->buffer);
    else
        munmap(memory->shared, (size_t)memory->bytes);
    free(memory);
}

static blasd_status find_buffers(struct job *job, struct buffer *buffers[OPERAND_COUNT])
{
    for (int i = 0; i < OPERAND_COUNT; i++) {
        buffers[i] = job->memory[i] ? job->memory[i]->buffer : NULL;
        if (job->memory[i] && !buffers[i])
            return FAIL(&job->error, BLASD_INVALID_ARGUMENT,
                        "a request uses memory whose allocation failed");
    }
    return BLASD_OK;
}

static blasd_status copy(struct worker *worker, struct job *job, struct buffer *const buffers[])
{
    const struct copy *c = &job->copy;
    const struct transfer transfer = {
        .to = { buffers[0], job->memory[0]->shared, c->to.offset, c->to_pitch },
        .from = { buffers[1], job->memory[1]->shared, c->from.offset, c->from_pitch },
        .width = c->width,
        .height = c->height,
    };

    worker->has_copied = true;
    return transfer_enqueue(&worker->pool, &transfer, job->session->id, event_for(job),
                            &job->error);
}

static blasd_status execute(struct worker *worker, struct job *job)
{
    const struct program *programs[MAX_PLAN_RECIPES];
    struct buffer *buffers[OPERAND_COUNT];

    for (int i = 0; i < job->plan.recipe_count; i++)
        programs[i] = &job->programs[i]->program;
    worker->pool.user = job->session->user;
    switch (job->kind) {
    case JOB_ALLOCATE:
        return allocate(worker, job);
    case JOB_COPY:
        return find_buffers(job, buffers) ? job->error.status : copy(worker, job, buffers);
    case JOB_CALL:
        if (find_buffers(job, buffers))
            return job->error.status;
        worker->busy_until = fmax(worker->busy_until, now()) + job->seconds;
        worker->unwaited_seconds += job->seconds;
        worker->last_caller = job->session->id;
        return plan_submit(&job->plan, programs, buffers, &worker->pool, job->session->id,
                           event_for(job), &job->error);
    case JOB_MEASURE:
        wait_for_device(worker, NULL);
        return measure_device(&job->call, &job->plan, programs, &worker->pool, &job->measured,
                              &job->error);
    default:
        return BLASD_OK;
    }
}

static void start(struct worker *worker, struct job *job)
{
    struct session *session = job->session;
    const bool skipped = session->failure.status || job->error.status || session->abandoned;
    const double began = now();

    if (job->kind == JOB_FREE)
        release(worker, job->memory[0]);
    for (int64_t i = 0; i < job->leftover_count; i++)
        if (job->leftovers[i])
            release(worker, job->leftovers[i]);
    free(job->leftovers);
    if (skipped || execute(worker, job))
        job->counts = false;
    /* A client whose connection was closed may still be watching. */
    if (skipped || job->error.status)
        job->beacon = NULL;
    /* A lost device refuses commands too, and only a wait tells that from one bad command. */
    if (!skipped && job->error.status == BLASD_DEVICE_ERROR)
        wait_for_device(worker, NULL);
    if ((!skipped && !job->error.status) || job->kind == JOB_END)
        tally_job(&worker->tally, job, began);
    job->tally_end = worker->tally.end;

    if (job->reply && session->failure.status) {
        job->error = session->failure;
        session->failure.status = BLASD_OK;
    } else if (!job->reply && job->error.status && !session->failure.status) {
        session->failure = job->error;
    }
}

static void finish(struct worker *worker, struct job *job)
{
    _Atomic int64_t *const beacon = job->beacon;
    const int64_t token = job->token;
    bool notify;

    if (job->event)
        clReleaseEvent(job->event);
    uv_mutex_lock(&worker->lock);
    /* Waking the loop costs more than a small launch, so other jobs go back in batches. */
    notify = job->reply || job->kind == JOB_END || job->seconds >= TURN_SECONDS ||
             worker->turn_seconds == 0;
    STAILQ_INSERT_TAIL(&worker->finished, job, link);
    uv_mutex_unlock(&worker->lock);
    if (notify)
        uv_async_send(worker->notify);
    /* Last, so that the loop has counted the job before it hears any more from the client. */
    if (beacon)
        *beacon = token;
}

static void finish_oldest(struct worker *worker)
{
    struct job *job = STAILQ_FIRST(&worker->running);

    begin_step(worker); /* a sync also waits for a call that this very step has started */
    if (job->kind == JOB_SYNC)
        wait_for_device(worker, NULL);
    else if (job->event)
        wait_for_device(worker, job->event);
    if (job->kind == JOB_SYNC || job->event)
        tally_settle(&worker->tally, job->kind == JOB_SYNC ? worker->tally.end : job->tally_end);
    STAILQ_REMOVE_HEAD(&worker->running, link);
    worker->running_count--;
    worker->running_seconds = worker->running_count ? worker->running_seconds - job->seconds : 0;
    finish(worker, job);
}

static bool oldest_has_ended(const struct worker *worker)
{
    const struct job *job = STAILQ_FIRST(&worker->running);

    return job && (!job->event || event_has_ended(job->event));
}

static bool has_room(const struct worker *worker)
{
    return worker->running_count <
           (worker->running_seconds < SHORT_RUNNING_SECONDS ? MAX_SHORT_RUNNING : MAX_RUNNING);
}

/* The lock is held for these two. */

static void end_turn(struct worker *worker)
{
    struct session *session = TAILQ_FIRST(&worker->line);

    TAILQ_REMOVE(&worker->line, session, line);
    if (!STAILQ_EMPTY(&session->jobs))
        TAILQ_INSERT_TAIL(&worker->line, session, line);
    worker->has_line = !TAILQ_EMPTY(&worker->line);
    worker->turn_seconds = 0;
}

static struct job *take_job(struct worker *worker)
{
    struct session *session = TAILQ_FIRST(&worker->line);
    struct job *job = STAILQ_FIRST(&session->jobs);

    STAILQ_REMOVE_HEAD(&session->jobs, link);
    worker->turn_seconds += job->seconds + LAUNCH_SECONDS;
    if (STAILQ_EMPTY(&session->jobs) || worker->turn_seconds >= TURN_SECONDS)
        end_turn(worker);
    return job;
}

/* Lets the device catch up, and then lets those who came meanwhile go first. */
static void catch_up(struct worker *worker)
{
    worker->blocked_since = now();
    clFinish(worker->pool.device->queues[QUEUE_COMPUTE]);
    worker->blocked_since = worker->busy_until = worker->unwaited_seconds = 0;
    tally_settle(&worker->tally, worker->tally.end);
    uv_mutex_lock(&worker->lock);
    if (TAILQ_FIRST(&worker->line)->id == worker->last_caller)
        end_turn(worker);
    uv_mutex_unlock(&worker->lock);
}

enum step { STEP_START, STEP_FINISH, STEP_CATCH_UP, STEP_SETTLE, STEP_TRIM, STEP_STOP };

/* With a GPU, waits awake for new work, or for the oldest job's end. */
static void stay_alert(const struct worker *worker)
{
    const double deadline = now() + (worker->running_count ? SPIN_EXPECTING : SPIN_HOPING);

    while (!(worker->has_line && has_room(worker)) && !oldest_has_ended(worker))
        if (worker->pool.device->info.zero_copy || !spin_until(deadline))
            return;
}

/* Sleeps until there is something to do. Sets *job for STEP_START. */
static enum step next_step(struct worker *worker, struct job **job)
{
    enum step step = STEP_START;
    const struct session *first;

    uv_mutex_lock(&worker->lock);
    while (TAILQ_EMPTY(&worker->line) && worker->running_count == 0 && step == STEP_START) {
        worker->step_seconds = INFINITY;
        if (worker->stopping)
            step = STEP_STOP;
        else if (worker->tally.first < worker->tally.end)
            step = uv_cond_timedwait(&worker->wake, &worker->lock, SETTLE_NANOSECONDS) ? STEP_SETTLE
                                                                                       : step;
        else if (!worker->pool.idle)
            uv_cond_wait(&worker->wake, &worker->lock);
        else if (uv_cond_timedwait(&worker->wake, &worker->lock,
                                   (uint64_t)(POOL_IDLE_SECONDS * 1e9)))
            step = STEP_TRIM;
    }
    first = TAILQ_FIRST(&worker->line);
    if (step == STEP_START) {
        if (!first || !has_room(worker))
            step = STEP_FINISH;
        else if (STAILQ_FIRST(&first->jobs)->kind != JOB_CALL ||
                 worker->unwaited_seconds <= MAX_UNWAITED_SECONDS)
            *job = take_job(worker);
        else
            step = worker->running_count > 0 ? STEP_FINISH : STEP_CATCH_UP;
    }
    uv_mutex_unlock(&worker->lock);
    return step;
}

static void run(struct worker *worker, struct job *job)
{
    /* A session's end also queues up, so that none of its jobs is returned after it. */
    const bool waits = job->reply || job->kind == JOB_END;

    start(worker, job);
    if (waits) {
        STAILQ_INSERT_TAIL(&worker->running, job, link);
        worker->running_count++;
        worker->running_seconds += job->seconds;
    } else {
        finish(worker, job);
    }
}

static void work(void *argument)
{
    struct worker *worker = argument;
    double trimmed = now();
    struct job *job = NULL;
    enum step step;

    while ((step = next_step(worker, &job)) != STEP_STOP) {
        begin_step(worker);
        if (step == STEP_START)
            run(worker, job);
        else if (step == STEP_FINISH)
            finish_oldest(worker);
        else if (step == STEP_CATCH_UP)
            catch_up(worker);
        else if (step == STEP_SETTLE)
            settle_when_idle(worker);
        while (oldest_has_ended(worker))
            finish_oldest(worker);
        if (step == STEP_TRIM || now() - trimmed > POOL_IDLE_SECONDS) {
            pool_trim(&worker->pool, POOL_IDLE_SECONDS);
            trimmed = now();
        }
        if (step != STEP_SETTLE)
            stay_alert(worker);
    }
    wait_for_device(worker, NULL);
    if (worker->marker)
        clReleaseEvent(worker->marker);
    pool_trim(&worker->pool, 0);
}

blasd_status worker_start(struct worker *worker, const struct device *device, uv_async_t *notify,
                          struct error *err)
{
    int rc;

    worker->notify = notify;
    worker->step_seconds = INFINITY;
    worker->pool = (struct pool){ .device = device };
    TAILQ_INIT(&worker->line);
    STAILQ_INIT(&worker->finished);
    STAILQ_INIT(&worker->running);
    if ((rc = uv_mutex_init(&worker->lock)) || (rc = uv_cond_init(&worker->wake)) ||
        (rc = uv_thread_create(&worker->thread, work, worker)))
        return FAIL(err, BLASD_SYSTEM_ERROR, "starting a worker: %s", uv_strerror(rc));
    return BLASD_OK;
}

void worker_stop(struct worker *worker)
{
    uv_mutex_lock(&worker->lock);
    worker->stopping = true;
    uv_mutex_unlock(&worker->lock);
    uv_cond_signal(&worker->wake);
    uv_thread_join(&worker->thread);
}

void worker_submit(struct worker *worker, struct session *session, struct job_list *jobs)
{
    if (STAILQ_EMPTY(jobs))
        return;
    uv_mutex_lock(&worker->lock);
    if (STAILQ_EMPTY(&session->jobs))
        TAILQ_INSERT_TAIL(&worker->line, session, line);
    STAILQ_CONCAT(&session->jobs, jobs);
    worker->has_line = true;
    uv_mutex_unlock(&worker->lock);
    uv_cond_signal(&worker->wake);
}

void worker_collect(struct worker *worker, struct job_list *jobs)
{
    uv_mutex_lock(&worker->lock);
    STAILQ_CONCAT(jobs, &worker->finished);
    uv_mutex_unlock(&worker->lock);
}

double worker_backlog(const struct worker *worker)
{
    const double since = worker->blocked_since, time = now();

    /* Work that has outlasted its estimate is taken to be half done. */
    return fmax(fmax(worker->busy_until - time, 0), since > 0 ? time - since : 0);
}
