/*
 * A program whose threads keep calling a BLAS: overlap LIBRARY. It obeys one command on each line
 * of its input, and replies "done":
 *
 *   call  ROUTINE ORDER TIMES     in the main thread
 *   start ROUTINE ORDER THREADS   adds threads that repeat the call
 *   jump  - 0 THREADS             a signal handler jumps out of the newest threads' calls
 *   fork  ROUTINE ORDER TIMES     a child makes the calls, and is not waited for until `stop`
 *   stop  - 0 TIMES               ends the threads, once each has made this many more calls
 *   alone - 0 0                   forks, and checks that no other thread was left at the fork
 *
 * A wrong answer ends it.
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/dropin/task.h"

enum { MAX_THREADS = 16 };

static struct blas blas;

static struct caller {
    pthread_t thread;
    struct task task;
    atomic_int calls;
    atomic_bool stopping;
    bool jumped;
} callers[MAX_THREADS];
static int caller_count;

static _Thread_local sigjmp_buf back;

/* The mock calls this. In `require` mode it only hears the probes of its conventions. */
void count_host_call(const void *library, const double *array)
{
    (void)library, (void)array;
}

static void jump_back(int signal)
{
    (void)signal;
    siglongjmp(back, 1);
}

static size_t result_elements(const struct task *task)
{
    return (size_t)task->n * task->n;
}

static void *keep_calling(void *argument)
{
    struct caller *c = argument;

    if (sigsetjmp(back, 1)) {
        memset(c->task.out, 0, result_elements(&c->task) * sizeof *c->task.out);
        return NULL;
    }
    for (; !c->stopping; c->calls++) {
        task_prepare(&c->task, MAX_THREADS * c->calls + (int)(c - callers));
        task_run(&c->task, &blas);
    }
    return NULL;
}

static void call(const char *routine, int order, int times)
{
    struct task task = task_create(routine, order);

    for (int i = 0; i < times; i++) {
        task_prepare(&task, i);
        task_run(&task, &blas);
    }
    task_destroy(&task);
}

static void start(const char *routine, int order, int threads)
{
    for (int i = 0; i < threads; i++) {
        struct caller *c = &callers[caller_count++];

        *c = (struct caller){ .task = task_create(routine, order) };
        if (pthread_create(&c->thread, NULL, keep_calling, c) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
        while (c->calls == 0)
            usleep(1000);
    }
}

static void jump(int threads)
{
    for (struct caller *c = callers + caller_count - threads; c < callers + caller_count; c++) {
        pthread_kill(c->thread, SIGUSR1);
        pthread_join(c->thread, NULL);
        c->jumped = true;
    }
}

static void fork_and_call(const char *routine, int order, int times)
{
    if (fork() == 0) {
        call(routine, order, times);
        _exit(EXIT_SUCCESS);
    }
}

static void await_children(void)
{
    int status;

    while (wait(&status) > 0)
        if (status != 0)
            errx(EXIT_FAILURE, "a child failed");
}

static void stop(int times)
{
    for (struct caller *c = callers; c < callers + caller_count; c++)
        for (const int enough = c->calls + times; !c->jumped && c->calls < enough;)
            usleep(1000);
    for (struct caller *c = callers; c < callers + caller_count; c++)
        c->stopping = true;
    for (struct caller *c = callers; c < callers + caller_count; c++) {
        if (!c->jumped)
            pthread_join(c->thread, NULL);
        for (size_t i = 0; c->jumped && i < result_elements(&c->task); i++)
            if (c->task.out[i] != 0)
                errx(EXIT_FAILURE, "a result was written after the jump");
        task_destroy(&c->task);
    }
    caller_count = 0;
    await_children();
}

static void alone(void)
{
    struct stat tasks;

    if (fork() == 0)
        _exit(EXIT_SUCCESS);
    await_children();
    if (stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink != 2 + 1)
        errx(EXIT_FAILURE, "a thread outlived the fork");
}

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    char verb[16], routine[16];
    int order, number;

    if (!library)
        errx(2, "usage: overlap LIBRARY");
    blas = (struct blas){ dlsym(library, "ddot_"), dlsym(library, "dgemm_"),
                          dlsym(library, "dtrsm_") };
    signal(SIGUSR1, jump_back);
    while (scanf("%15s %15s %d %d", verb, routine, &order, &number) == 4) {
        if (strcmp(verb, "call") == 0)
            call(routine, order, number);
        else if (strcmp(verb, "start") == 0)
            start(routine, order, number);
        else if (strcmp(verb, "jump") == 0)
            jump(number);
        else if (strcmp(verb, "fork") == 0)
            fork_and_call(routine, order, number);
        else if (strcmp(verb, "stop") == 0)
            stop(number);
        else if (strcmp(verb, "alone") == 0)
            alone();
        else
            errx(2, "no command is called %s", verb);
        puts("done");
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
