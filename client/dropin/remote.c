#include "client/dropin/remote.h"

#include <fenv.h>
#include <linux/futex.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/dropin/jumps.h"
#include "client/dropin/log.h"
#include "client/signals.h"
#include "client/team.h"
#include "protocol/spin.h"

static const double MIN_REST_SECONDS = 2, REST_PER_WASTE = 30;

/* The thread's end may need a lock that an allocator has taken for the fork. */
static const double ENDING_SECONDS = 0.01;

/* The thread ends after this long without work, so that an idle program has none of ours. */
static const struct timespec IDLE_TIME = { .tv_sec = 1 };

/* A mapping, since a jump could leave malloc's lock held. A jump leaves it mapped. */
struct job {
    remote_work *work;
    enum precision precision;
    double patience;
    struct error err;
    blasd_status status;
    atomic_bool cancelled;
    max_align_t data[];
};

/* What the thread is doing: a job, one of these two, or NULL if there is no thread. */
static struct job idle, ending, *_Atomic current;
static _Atomic pid_t thread_id;

/* The last that this thread has handed over and not seen to its end, or NULL. */
static _Thread_local struct job *own_job;

/* Futexes, which count the jobs that were handed over and finished. */
static _Atomic uint32_t posted, finished;

static struct blasd *connections[2]; /* for whoever runs the current job */
static atomic_bool eager;            /* as the last one's link */

static _Atomic double rest_until;
static atomic_flag reported = ATOMIC_FLAG_INIT;

/* In a program built with ThreadSanitizer, which cannot see our atomics, or else NULL. */
__attribute__((weak)) void __tsan_acquire(void *address), __tsan_release(void *address);

static void tell_sanitizer(void (*event)(void *address))
{
    if (event)
        event(&idle);
}

static void announce(_Atomic uint32_t *count)
{
    ++*count;
    syscall(SYS_futex, count, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void await_change(_Atomic uint32_t *count, uint32_t seen, double spin_seconds,
                         const struct timespec *timeout)
{
    const double deadline = now() + spin_seconds;

    while (*count == seen)
        if (!eager || !spin_until(deadline)) {
            syscall(SYS_futex, count, FUTEX_WAIT_PRIVATE, seen, timeout);
            return;
        }
}

/* A program that has no thread of its own must not be seen to fork with one: Python warns of it. */
static void end_idle_thread(void)
{
    fenv_t environment;

    if (!atomic_compare_exchange_strong(&current, &(struct job *){ &idle }, &ending))
        return;
    announce(&posted);
    feholdexcept(&environment);
    for (const double deadline = now() + ENDING_SECONDS;
         tgkill(getpid(), thread_id, 0) == 0 && now() < deadline;)
        sched_yield();
    fesetenv(&environment);
}

static void after_fork_in_child(void)
{
    current = NULL;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(end_idle_thread, NULL, after_fork_in_child);
}

static void disconnect(struct blasd **place)
{
    struct blasd *old = *place;

    *place = NULL; /* first, as another thread may fork */
    connection_close(old);
}

static bool suits(const struct blasd *b, enum precision precision)
{
    return precision_is_double(precision) ? b->has_double : b->has_denormals;
}

static blasd_status connect_for(struct job *job, struct blasd **place)
{
    const bool doubles = precision_is_double(job->precision);

    if (*place && !link_is_open(&(*place)->link))
        disconnect(place);
    if (!*place && connection_open(NULL, doubles ? DEVICE_FOR_DOUBLE : DEVICE_FOR_SINGLE,
                                   job->patience, place, &job->err))
        return job->err.status;
    if (suits(*place, job->precision))
        return BLASD_OK;
    return FAIL(&job->err, BLASD_UNSUPPORTED, "%s %s", (*place)->name,
                doubles ? "lacks double precision" : "flushes denormals to zero");
}

static blasd_status perform(struct job *job)
{
    struct blasd **const place =
        &connections[connections[0] && !suits(connections[0], job->precision)];
    blasd_status status;

    if (connect_for(job, place) || connection_enter(*place, &job->err))
        return job->err.status;
    struct blasd *const b = *place;

    eager = b->link.eager;
    b->link.cancelled = &job->cancelled;
    status = job->work(b, job->data, &job->err);
    b->link.cancelled = NULL;
    /* A cancelled job may have failed to send what it did not wait for. */
    if (connection_leave(b, status, &job->err) == BLASD_LOST || job->cancelled)
        disconnect(place);
    return status;
}

static void *serve(void *unused)
{
    thread_id = gettid();
    pthread_detach(pthread_self());
    fesetenv(FE_DFL_ENV);
    for (;;) {
        const uint32_t seen = posted;
        struct job *job = current;

        if (job == &ending) {
            current = NULL;
            announce(&finished);
            return unused;
        }
        if (job != &idle) {
            tell_sanitizer(__tsan_acquire);
            job->status = perform(job);
            tell_sanitizer(__tsan_release);
            current = &idle;
            announce(&finished);
            continue;
        }
        await_change(&posted, seen, SPIN_HOPING, &IDLE_TIME);
        if (posted == seen && atomic_compare_exchange_strong(&current, &job, NULL))
            return unused;
    }
}

/* False if another thread was sooner. Where no thread can be had, it does the job itself. */
static bool start_thread_with(struct job *job)
{
    sigset_t signals;
    pthread_t thread;
    bool first;

    block_signals(&signals);
    first = atomic_compare_exchange_strong(&current, &(struct job *){ NULL }, job);
    if (first && !thread_start(&thread, 0, serve, NULL)) {
        job->status = perform(job);
        current = NULL;
        announce(&finished);
    }
    restore_signals(&signals);
    return first;
}

static void see_through(struct job *job)
{
    announce(&posted);
    for (uint32_t seen = finished; current == job; seen = finished)
        await_change(&finished, seen, SPIN_EXPECTING, NULL);
    tell_sanitizer(__tsan_acquire);
}

static void hand_over(void *argument)
{
    struct job *job = argument;

    tell_sanitizer(__tsan_release);
    for (;;) {
        const uint32_t seen = finished;
        struct job *found = &idle;

        if (atomic_compare_exchange_strong(&current, &found, job) ||
            (!found && start_thread_with(job)))
            break;
        if (found)
            await_change(&finished, seen, 0, NULL);
    }
    see_through(job);
}

void remote_cancel(void)
{
    struct job *const job = own_job;

    if (job && current == job) {
        job->cancelled = true;
        see_through(job);
    }
    own_job = NULL;
}

blasd_status remote_run(remote_work *work, void *data, size_t size, enum precision precision,
                        double patience, struct error *err)
{
    const size_t bytes = sizeof(struct job) + size;
    struct job *job = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    blasd_status status;

    if (job == MAP_FAILED)
        return error_from_errno(err, "handing a call over");
    *job = (struct job){ work, precision, patience };
    memcpy(job->data, data, size);
    own_job = job;
    run_watching_for_exceptions(hand_over, job);
    own_job = NULL;
    memcpy(data, job->data, size);
    status = job->status;
    *err = job->err;
    munmap(job, bytes);
    return status;
}

bool remote_is_resting(void)
{
    return now() < rest_until;
}

void remote_report_outage(const struct error *err, double wasted)
{
    rest_until = now() + fmax(MIN_REST_SECONDS, REST_PER_WASTE * wasted);
    if (!atomic_flag_test_and_set(&reported))
        notify("using the host BLAS for now: %s%s", err->text,
               err->status == BLASD_LOST ? "; `blasctl status` tells whether it is back" : "");
}

void remote_report_success(void)
{
    atomic_flag_clear(&reported);
}
