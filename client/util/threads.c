#include "client/util/threads.h"

#include <errno.h>
#include <fenv.h>
#include <sched.h>
#include <unistd.h>

#include "client/util/signals.h"
#include "protocol/util/util.h"

/* There must be a limit, because exiting may need a lock that an allocator has taken for a fork. */
static const double EXIT_SECONDS = 0.05;

/* This is NULL unless the program is built with ThreadSanitizer. */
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

void threads_await_exit(const _Atomic pid_t *const ids[], int count)
{
    const int saved_errno = errno;
    fenv_t environment;

    feholdexcept(&environment);
    for (const double deadline = now() + EXIT_SECONDS; count > 0; count--)
        while ((*ids[count - 1] == 0 || tgkill(getpid(), *ids[count - 1], 0) == 0) &&
               now() < deadline)
            sched_yield();
    fesetenv(&environment);
    errno = saved_errno;
}
