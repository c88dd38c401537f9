#include "client/team.h"

#include <link.h>
#include <sched.h>
#include <unistd.h>

#include "client/signals.h"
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

static int add_thread_storage(struct dl_phdr_info *object, size_t size, void *total)
{
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[i].p_memsz;
    return 0;
}

/* In a program that is built with ThreadSanitizer, or else NULL. */
__attribute__((weak)) void __tsan_init(void);

static pid_t first_process;

__attribute__((constructor)) static void note_process(void)
{
    first_process = getpid();
}

bool thread_start(pthread_t *thread, size_t stack_bytes, void *(*work)(void *), void *argument)
{
    pthread_attr_t attributes;
    sigset_t before;
    int failure;

    /* ThreadSanitizer ends a child that starts a thread, if the parent had several. */
    if (__tsan_init && getpid() != first_process)
        return false;
    pthread_attr_init(&attributes);
    if (stack_bytes > 0)
        pthread_attr_setstacksize(&attributes, stack_bytes);
    block_signals(&before);
    failure = pthread_create(thread, &attributes, work, argument);
    restore_signals(&before);
    pthread_attr_destroy(&attributes);
    return !failure;
}

void team_run(int size, void *(*work)(void *), void *argument)
{
    pthread_t threads[MAX_THREADS];
    size_t stack_bytes = STACK_BYTES;
    int started = 0;

    /* The program's thread-local variables come out of each thread's stack. */
    if (size > 1)
        dl_iterate_phdr(add_thread_storage, &stack_bytes);
    while (started < size - 1 && thread_start(&threads[started], stack_bytes, work, argument))
        started++;
    work(argument);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
