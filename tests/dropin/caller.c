/*
 * A program that uses a BLAS: caller [LIBRARY]. It loads the library as Python loads a module's,
 * with RTLD_LOCAL, and obeys one command on each line of its input:
 *
 *   call    ROUTINE ORDER TIMES
 *   threads ROUTINE ORDER TIMES   in each of several threads
 *   forks   ROUTINE ORDER TIMES   likewise in children, forked while a thread is calling
 *   sealed  ROUTINE ORDER TIMES   dies on any system call; exits afterwards, without a reply
 *   killing ROUTINE ORDER PID     kills that process as soon as part of the result is written
 *
 * A wrong answer ends it. The reply says who computed: "daemon", "both", or the mock's file name.
 */
#include <dlfcn.h>
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/util/util.h"
#include "tests/dropin/task.h"

enum { WORKERS = 8 };

static struct blas blas;

static struct {
    char verb[16], routine[16];
    int order, number;
} command;

/* Shared with forked children. */
static struct counts {
    atomic_int calls, host_calls;
    const void *_Atomic host;
} * counts;

static _Thread_local const struct task *running;
static _Thread_local const void *answered_by;

/* Calls that blasd makes on arrays of its own, to time the host, do not count. */
void count_host_call(const void *library, const double *array)
{
    if (running && array >= running->out && array < running->expected)
        answered_by = library;
}

static void run(struct task *task)
{
    running = task;
    answered_by = NULL;
    task_run(task, &blas);
    running = NULL;
    if (answered_by) {
        counts->host = answered_by;
        counts->host_calls++;
    }
}

static void repeat(struct task *task)
{
    for (int i = 0; i < command.number; i++) {
        task_prepare(task, counts->calls++);
        run(task);
    }
}

static void *work(void *unused)
{
    struct task task = task_create(command.routine, command.order);

    repeat(&task);
    task_destroy(&task);
    return unused;
}

static pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, function, argument) != 0)
        errx(EXIT_FAILURE, "cannot start a thread");
    return thread;
}

static void in_threads(void)
{
    pthread_t threads[WORKERS];

    for (int i = 0; i < WORKERS; i++)
        threads[i] = start_thread(work, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

/* ThreadSanitizer reports a leak in a child that was forked after a thread had ended unjoined. */
static pthread_mutex_t forking = PTHREAD_MUTEX_INITIALIZER;

static atomic_bool thread_has_worked;

static void *work_and_stay(void *unused)
{
    work(unused);
    thread_has_worked = true;
    pthread_mutex_lock(&forking);
    pthread_mutex_unlock(&forking);
    return unused;
}

static void in_children(void)
{
    thread_has_worked = false;
    pthread_mutex_lock(&forking);
    const pthread_t thread = start_thread(work_and_stay, NULL);
    int status;

    while (counts->calls < min64(2, command.number))
        sched_yield();
#ifdef __SANITIZE_ADDRESS__ /* a child would inherit its locks from a busy thread */
    while (!thread_has_worked)
        sched_yield();
#endif
    for (int i = 0; i < WORKERS; i++) {
        if (fork() == 0) {
            work(NULL);
            _exit(EXIT_SUCCESS);
        }
    }
    pthread_mutex_unlock(&forking);
    for (int i = 0; i < WORKERS; i++)
        if (wait(&status) < 0 || status != 0)
            errx(EXIT_FAILURE, "a child failed");
    pthread_join(thread, NULL);
}

static void sealed(void)
{
    struct sock_filter only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    const struct sock_fprog filter = { COUNT(only_exit), only_exit };
    struct task task = task_create(command.routine, command.order);

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        err(EXIT_FAILURE, "forbidding system calls");
    repeat(&task);
    syscall(SYS_exit_group, EXIT_SUCCESS);
}

static void *kill_on_first_result(void *argument)
{
    const struct task *task = argument;

    while (*(volatile double *)task->out != *task->expected)
        usleep(50);
    kill(command.number, SIGKILL);
    return NULL;
}

static void killing(void)
{
    struct task task = task_create(command.routine, command.order);

    task_prepare(&task, counts->calls++);
    unsetenv("SLOW_HOST"); /* blasd has timed the host by now; spare the test its sleep */
    const pthread_t killer = start_thread(kill_on_first_result, &task);

    run(&task);
    pthread_join(killer, NULL);
    task_destroy(&task);
}

static void run_command(void)
{
    if (strcmp(command.verb, "call") == 0)
        work(NULL);
    else if (strcmp(command.verb, "threads") == 0)
        in_threads();
    else if (strcmp(command.verb, "forks") == 0)
        in_children();
    else if (strcmp(command.verb, "sealed") == 0)
        sealed();
    else if (strcmp(command.verb, "killing") == 0)
        killing();
    else
        errx(EXIT_FAILURE, "no command is called %s", command.verb);
}

static const char *who_computed(void)
{
    Dl_info info;

    if (counts->host_calls == 0)
        return "daemon";
    if (counts->host_calls < counts->calls)
        return "both";
    dladdr(counts->host, &info);
    return basename(info.dli_fname);
}

/* As the loader binds a module's symbols: anything preloaded comes before its own libraries. */
static void *bind_symbol(void *library, const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);

    if (!symbol && !(symbol = dlsym(library, name)))
        errx(EXIT_FAILURE, "%s", dlerror());
    return symbol;
}

int main(int argc, char **argv)
{
    void *library = dlopen(argc > 1 ? argv[1] : NULL, RTLD_NOW | RTLD_LOCAL);

    if (!library)
        errx(EXIT_FAILURE, "%s", dlerror());
    *(void **)&blas.ddot = bind_symbol(library, "ddot_");
    *(void **)&blas.dgemm = bind_symbol(library, "dgemm_");
    *(void **)&blas.dtrsm = bind_symbol(library, "dtrsm_");
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (counts == MAP_FAILED)
        err(EXIT_FAILURE, "mapping the counts");

    while (scanf("%15s %15s %d %d", command.verb, command.routine, &command.order,
                 &command.number) == 4) {
        counts->calls = counts->host_calls = 0;
        run_command();
        puts(who_computed());
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
