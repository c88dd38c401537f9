#include "client/staging/copy_threads.h"

#include <fenv.h>
#include <link.h>
#include <sys/queue.h>
#include <unistd.h>

#include "client/util/threads.h"
#include "protocol/util/cpus.h"
#include "protocol/util/spin.h"
#include "protocol/util/util.h"

/* More threads than this would only compete for memory bandwidth: to copy one transfer, and in all.
 */
enum { MAX_COPYING = 10, MAX_THREADS = 14 };

/* The daemon's loop and worker need a CPU each, which a machine with this many can spare. */
enum { DAEMON_CPUS = 2, MANY_CPUS = 8 };

/* Waking a thread takes about half as long as copying this many bytes. */
#define BYTES_PER_THREAD (512 * KIB)

#define STACK_BYTES (256 * KIB)

enum { IDLE_SECONDS = 1 };

/* One call of copy_threads_run. It is in the pool's list while it wants more threads. */
struct request {
    TAILQ_ENTRY(request) link;
    void (*work)(void *argument);
    void *argument;
    bool spin;
    int wanted;
    _Atomic int running;
};

struct member {
    enum { ABSENT, IDLE, BUSY, DISMISSED } state;
    _Atomic pid_t id; /* 0 until it runs */
};

static struct pool {
    pthread_mutex_t lock;
    pthread_cond_t work_posted, work_done;
    _Atomic unsigned changes; /* spinning threads watch this instead of `work_posted` */
    TAILQ_HEAD(, request) requests;
    struct member members[MAX_THREADS - 1];
} pool;

static void reset_pool(void)
{
    pool = (struct pool){ PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, PTHREAD_COND_INITIALIZER,
                          PTHREAD_COND_INITIALIZER };
    TAILQ_INIT(&pool.requests);
}

__attribute__((constructor)) static void watch_forks(void)
{
    reset_pool();
    pthread_atfork(copy_threads_end_idle, NULL, reset_pool);
}

static int most_threads(void)
{
    const int cpus = usable_cpus();

    return (int)min64(cpus >= MANY_CPUS ? cpus - DAEMON_CPUS : cpus, MAX_THREADS);
}

int copy_thread_count(int64_t bytes)
{
    if (bytes < 2 * BYTES_PER_THREAD)
        return 1;
    return (int)min64(bytes / BYTES_PER_THREAD, min64(most_threads(), MAX_COPYING));
}

static int add_thread_storage(struct dl_phdr_info *object, size_t size, void *total)
{
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[i].p_memsz;
    return 0;
}

/*
 * The lock is held. Returns NULL when the thread is to end. Spinning must be brief: a host BLAS
 * that wakes its threads meanwhile gets several on one core, and its call can take four times as
 * long.
 */
static struct request *await_request(const struct member *self, bool spin)
{
    const double spin_end = now() + SPIN_HOPING;
    struct timespec idle_end;

    clock_gettime(CLOCK_MONOTONIC, &idle_end);
    idle_end.tv_sec += IDLE_SECONDS;
    while (self->state == IDLE && TAILQ_EMPTY(&pool.requests)) {
        const unsigned seen = pool.changes;

        if (spin) {
            pthread_mutex_unlock(&pool.lock);
            while (pool.changes == seen && (spin = spin_until(spin_end)))
                continue;
            pthread_mutex_lock(&pool.lock);
        } else if (pthread_cond_clockwait(&pool.work_posted, &pool.lock, CLOCK_MONOTONIC,
                                          &idle_end) != 0) {
            break;
        }
    }
    return self->state == IDLE ? TAILQ_FIRST(&pool.requests) : NULL;
}

static void *serve(void *argument)
{
    struct member *self = argument;
    struct request *request;
    bool spin = false;

    pthread_detach(pthread_self());
    fesetenv(FE_DFL_ENV);
    pthread_mutex_lock(&pool.lock);
    self->id = gettid();
    while ((request = await_request(self, spin))) {
        if (--request->wanted == 0)
            TAILQ_REMOVE(&pool.requests, request, link);
        request->running++;
        spin = request->spin;
        self->state = BUSY;
        pthread_mutex_unlock(&pool.lock);
        request->work(request->argument);
        pthread_mutex_lock(&pool.lock);
        self->state = IDLE;
        if (--request->running == 0)
            pthread_cond_broadcast(&pool.work_done);
    }
    self->state = ABSENT;
    pthread_mutex_unlock(&pool.lock);
    return NULL;
}

/* The lock is held, but released while a thread is being started. */
static void start_members(const struct request *request)
{
    const int most = most_threads();
    size_t storage_bytes = 0;
    int idle = 0;

    for (const struct member *m = pool.members; m < pool.members + COUNT(pool.members); m++)
        idle += m->state == IDLE;
    for (int i = 0, missing = request->wanted - idle; i < most - 1 && missing > 0; i++) {
        struct member *member = &pool.members[i];
        pthread_t thread;
        bool started;

        if (member->state != ABSENT)
            continue;
        *member = (struct member){ IDLE };
        pthread_mutex_unlock(&pool.lock);
        /* The program's thread-local variables come out of each thread's stack. */
        if (storage_bytes == 0)
            dl_iterate_phdr(add_thread_storage, &storage_bytes);
        started = thread_start(&thread, STACK_BYTES + storage_bytes, serve, member);
        pthread_mutex_lock(&pool.lock);
        if (!started)
            member->state = ABSENT;
        missing = started ? missing - 1 : 0;
    }
}

void copy_threads_run(int size, bool spin, void (*work)(void *), void *argument)
{
    struct request request = {
        .work = work, .argument = argument, .spin = spin, .wanted = size - 1
    };

    if (size <= 1) {
        work(argument);
        return;
    }
    pthread_mutex_lock(&pool.lock);
    TAILQ_INSERT_TAIL(&pool.requests, &request, link);
    pool.changes++;
    pthread_cond_broadcast(&pool.work_posted);
    start_members(&request);
    pthread_mutex_unlock(&pool.lock);

    work(argument);

    for (const double deadline = now() + SPIN_HOPING; spin && request.running > 0;)
        spin = spin_until(deadline);
    pthread_mutex_lock(&pool.lock);
    if (request.wanted > 0)
        TAILQ_REMOVE(&pool.requests, &request, link);
    while (request.running > 0)
        pthread_cond_wait(&pool.work_done, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

void copy_threads_end_idle(void)
{
    const _Atomic pid_t *ids[COUNT(pool.members)];
    int count = 0;

    pthread_mutex_lock(&pool.lock);
    for (struct member *m = pool.members; m < pool.members + COUNT(pool.members); m++)
        if (m->state == IDLE || m->state == DISMISSED) {
            m->state = DISMISSED;
            ids[count++] = &m->id;
        }
    pool.changes++;
    pthread_cond_broadcast(&pool.work_posted);
    pthread_mutex_unlock(&pool.lock);
    threads_await_exit(ids, count);
}
