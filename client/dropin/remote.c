#include "client/dropin/remote.h"

#include <fenv.h>
#include <linux/futex.h>
#include <math.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/dropin/guard.h"
#include "client/dropin/log.h"
#include "client/signals.h"
#include "client/team.h"
#include "protocol/spin.h"

static const double MIN_REST_SECONDS = 2, REST_PER_WASTE = 30;

/* The thread ends after this long without work, so that an idle program has none of ours. */
static const struct timespec IDLE_TIME = { .tv_nsec = 100000000 };

/* On the caller's stack. */
struct job {
    remote_work *work;
    void *argument;
    enum precision precision;
    double patience;
    struct error *err;
    blasd_status status;
    atomic_bool cancelled;
};

/* What the thread is doing: a job, `idle`, or NULL if there is no thread. */
static struct job idle, *_Atomic current;

/* Futexes, which count the jobs that were handed over and finished. */
static _Atomic uint32_t posted, finished;

static struct blasd *connection;    /* for whoever runs the current job */
static struct blasd *_Atomic spare; /* the one for the other precision, if any */
static bool exchanged;              /* `spare` is the first one, which is preferred */
static atomic_bool eager;           /* as its link */

static _Atomic double rest_until;
static atomic_flag reported = ATOMIC_FLAG_INIT;

/* In a program built with ThreadSanitizer, which cannot see our atomics, or else NULL. */
__attribute__((weak)) void __tsan_acquire(void *address), __tsan_release(void *address);

static void tell_sanitizer(void (*event)(void *address))
{
    if (event)
        event(&idle);
}

static void after_fork_in_child(void)
{
    current = NULL;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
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

static void disconnect(void)
{
    struct blasd *old = connection;

    connection = NULL; /* first, as another thread may fork */
    connection_close(old);
}

static bool suits(const struct blasd *b, enum precision precision)
{
    return precision_is_double(precision) ? b->has_double : b->has_denormals;
}

static void exchange_connections(void)
{
    struct blasd *const last = connection;

    connection = NULL; /* first, as another thread may fork */
    connection = atomic_exchange(&spare, last);
    exchanged = !exchanged;
}

static blasd_status connect_for(const struct job *job, struct error *err)
{
    const bool doubles = precision_is_double(job->precision);

    if (exchanged)
        exchange_connections();
    if (connection && !suits(connection, job->precision))
        exchange_connections();
    if (connection && !link_is_open(&connection->link))
        disconnect();
    if (!connection && connection_open(NULL, doubles ? DEVICE_FOR_DOUBLE : DEVICE_FOR_SINGLE,
                                       job->patience, &connection, err))
        return err->status;
    if (suits(connection, job->precision))
        return BLASD_OK;
    return FAIL(err, BLASD_UNSUPPORTED, "%s %s", connection->name,
                doubles ? "lacks double precision" : "flushes denormals to zero");
}

static blasd_status perform(struct job *job)
{
    struct error *const err = job->err;
    blasd_status status;

    if (connect_for(job, err) || connection_enter(connection, err))
        return err->status;
    eager = connection->link.eager;
    connection->link.cancelled = &job->cancelled;
    status = job->work(connection, job->argument, err);
    connection->link.cancelled = NULL;
    /* A cancelled job may have failed to send what it did not wait for. */
    if (connection_leave(connection, status, err) == BLASD_LOST || job->cancelled)
        disconnect();
    return status;
}

static void *serve(void *unused)
{
    fesetenv(FE_DFL_ENV);
    for (;;) {
        const uint32_t seen = posted;
        struct job *job = current;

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

/* Returns false if another thread was sooner. Where no thread can be had, it does the job itself.
 */
static bool start_thread_with(struct job *job)
{
    sigset_t signals;
    pthread_t thread;
    bool first;

    block_signals(&signals);
    first = atomic_compare_exchange_strong(&current, &(struct job *){ NULL }, job);
    if (first && thread_start(&thread, 0, serve, NULL)) {
        pthread_detach(thread);
    } else if (first) {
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

/* Until this returns, the thread may still use the caller's stack and arrays. */
static void cancel(void *argument)
{
    struct job *job = argument;

    job->cancelled = true;
    see_through(job);
}

blasd_status remote_run(remote_work *work, void *argument, enum precision precision,
                        double patience, struct error *err)
{
    struct job job = { work, argument, precision, patience, err };

    guard_run(hand_over, cancel, &job);
    return job.status;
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
