#include "client/team.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "protocol/util.h"

/* More only compete for the memory bus. */
enum { MAX_THREADS = 10 };

/* Starting a thread takes about a tenth as long as copying this. */
#define BYTES_PER_THREAD (2 * MIB)

#define STACK_BYTES (256 * KIB)

int team_size(int64_t bytes)
{
    cpu_set_t allowed;
    int cpus = MAX_THREADS;

    if (bytes < 2 * BYTES_PER_THREAD)
        return 1;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cpus = CPU_COUNT(&allowed);
    return (int)min64(bytes / BYTES_PER_THREAD, min64(cpus, MAX_THREADS));
}

void team_run(int size, void *(*work)(void *), void *argument)
{
    pthread_t threads[MAX_THREADS];
    int started = 0;

    if (size > 1) {
        pthread_attr_t attributes;
        sigset_t all, before;

        /* The program's signals are for its own threads. */
        sigfillset(&all);
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        while (started < size - 1 &&
               !pthread_create(&threads[started], &attributes, work, argument))
            started++;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        pthread_attr_destroy(&attributes);
    }
    work(argument);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
