/*
 * usage: hazards BLAS ROUTINE ORDER SCENARIO
 *
 * Does things that real programs do and that could break the drop-in libraries, while calls are
 * going to the daemon in auto mode. The host BLAS must be the slow mock. Exits with 0 if everything
 * behaved as it would without blasd.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "protocol/util/util.h"
#include "tests/dropin/task.h"

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : errx(EXIT_FAILURE, "line %d: not so: %s", __LINE__, #condition))

static struct blas blas;
static struct task task;
static bool host_ran;

void count_host_call(const void *library, const double *array)
{
    (void)library;
    host_ran |= array == task.out;
}

static void prepare(void)
{
    static int salt;

    task_prepare(&task, salt++);
}

/* Checks the result, and returns whether the daemon computed it. */
static bool run_prepared(void)
{
    host_ran = false;
    task_run(&task, &blas);
    return !host_ran;
}

static bool daemon_computes(void)
{
    prepare();
    return run_prepared();
}

static void await_daemon(void)
{
    for (const double deadline = now() + 100; !daemon_computes();)
        REQUIRE(now() < deadline);
}

static void rounding(void)
{
    static const int modes[] = { FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO };

    for (size_t i = 0; i < COUNT(modes); i++) {
        fesetround(modes[i]);
        REQUIRE(!daemon_computes() && fegetround() == modes[i]);
        fesetround(FE_TONEAREST);
    }
#ifdef __x86_64__
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    REQUIRE(!daemon_computes());
    _MM_SET_ROUNDING_MODE(_MM_ROUND_NEAREST);
#endif

    /* The product is exact, so any flag or trap would be ours. */
    prepare();
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_UNDERFLOW);
    const int raised = fetestexcept(FE_ALL_EXCEPT);

    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    REQUIRE(run_prepared() && fetestexcept(FE_ALL_EXCEPT) == raised);
}

/* Both routines work in place, and multiply the last element of this column by 3. */
static void overflow_in(int column)
{
    const size_t at = (size_t)column * task.n + task.n - 1;

    prepare();
    task.out[at] = 1e308;
    task.expected[at] = INFINITY;
    feclearexcept(FE_ALL_EXCEPT);
    REQUIRE(!run_prepared() && fetestexcept(FE_OVERFLOW | FE_INVALID) == FE_OVERFLOW);
}

/* The last column is downloaded after the others have already overwritten their input. */
static void overflow(void)
{
    for (int half = 2; half >= 0; half--) {
        overflow_in((task.n - 1) * half / 2);
        await_daemon();
    }
}

/* hazards.sh counts the calls whose result from the daemon had to be discarded. */
static void overflow_often(void)
{
    fputs("always\n", stderr);
    for (int i = 0; i < 8; i++)
        overflow_in(0);
    fputs("by turns\n", stderr);
    for (int i = 0; i < 8; i++) {
        daemon_computes();
        overflow_in(0);
    }
    await_daemon();
}

enum { DESCRIPTORS = 8 };

/*
 * Replaces each of the lowest descriptors with a socket that has one byte to read. The sockets'
 * other ends get high numbers.
 */
static void replace_descriptors(int peers[DESCRIPTORS])
{
    closefrom(3);
    for (int i = 0; i < DESCRIPTORS; i++) {
        int ends[2];

        REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0 && ends[0] == 3 + i);
        peers[i] = fcntl(ends[1], F_DUPFD, 100);
        REQUIRE(close(ends[1]) == 0 && write(peers[i], "x", 1) == 1);
    }
}

static void check_descriptors(const int peers[DESCRIPTORS])
{
    char bytes[2];

    for (int i = 0; i < DESCRIPTORS; i++)
        REQUIRE(recv(3 + i, bytes, 2, MSG_PEEK) == 1 && read(peers[i], bytes, 2) < 0);
}

static void descriptors(void)
{
    int peers[DESCRIPTORS], status;
    struct stat tasks;

    replace_descriptors(peers);
    if (fork() == 0) {
        check_descriptors(peers);
        _exit(EXIT_SUCCESS);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
    /* blasd's thread is gone */
    REQUIRE(stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 2 + 1);
    await_daemon();
    check_descriptors(peers);
}

/* Standard error becomes a data file, and then the daemon goes away. */
static void data_in_stderr(void)
{
    FILE *data = tmpfile();
    const int errors = dup(STDERR_FILENO);
    bool served;

    REQUIRE(data && system("blasctl stop") == 0);
    dup2(fileno(data), STDERR_FILENO);
    served = daemon_computes();
    dup2(errors, STDERR_FILENO);
    REQUIRE(!served && lseek(fileno(data), 0, SEEK_END) == 0);
}

/* Nobody reads standard error, and the daemon goes away. */
static void broken_stderr(void)
{
    REQUIRE(system("blasctl stop") == 0 && !daemon_computes());
}

static sigjmp_buf back;
static _Thread_local volatile sig_atomic_t is_main_thread;

static void jump_back(int signal)
{
    (void)signal;
    if (!is_main_thread)
        abort();
    siglongjmp(back, 1);
}

/* Like the threads of a host BLAS, it takes any signal that the main thread has blocked. */
static void *stand_by(void *unused)
{
    pause();
    return unused;
}

/* Checks that nothing writes to the abandoned stack frames, or to the result, after a jump. */
__attribute__((noinline, no_sanitize("address"))) static void watch_stack_and_result(void)
{
    volatile char stack[1 << 16];
    const size_t elements = (size_t)task.n * task.n;

    for (size_t i = 0; i < sizeof stack; i++)
        stack[i] = 0;
    memset(task.out, 0, elements * sizeof *task.out);
    usleep(30000);
    for (size_t i = 0; i < sizeof stack; i++)
        REQUIRE(stack[i] == 0);
    for (size_t i = 0; i < elements; i++)
        REQUIRE(task.out[i] == 0);
}

static void jump_after(double seconds)
{
    prepare();
    if (!sigsetjmp(back, 1)) {
        ualarm((useconds_t)(1e6 * seconds) + 1, 0);
        run_prepared();
        pause();
    }
    watch_stack_and_result();
}

static void jumps(void)
{
    enum { STEPS = 12 };
    char memory[1 << 17]; /* a signal stack that lies above the call's own frames */
    const stack_t stack = { .ss_sp = memory, .ss_size = sizeof memory };
    const struct sigaction action = { .sa_handler = jump_back, .sa_flags = SA_ONSTACK };
    stack_t before;
    pthread_t bystander;
    double seconds;

    is_main_thread = true;
    REQUIRE(pthread_create(&bystander, NULL, stand_by, NULL) == 0);
    REQUIRE(sigaltstack(&stack, &before) == 0 && sigaction(SIGALRM, &action, NULL) == 0);
    prepare();
    seconds = now();
    run_prepared();
    seconds = now() - seconds;
    for (int step = 1; step <= STEPS; step++) {
        jump_after(seconds * step / STEPS);
        await_daemon();
    }
    /* Now jump out of the host BLAS, which gets every call under directed rounding. */
    fesetround(FE_UPWARD);
    jump_after(seconds);
    fesetround(FE_TONEAREST);
    await_daemon();
    REQUIRE(sigaltstack(&before, NULL) == 0);
}

static ucontext_t context;

/* Leaves the interrupted call by changing the saved registers, as Julia does. */
static void return_elsewhere(int signal, siginfo_t *info, void *interrupted)
{
    (void)signal, (void)info;
#ifdef __x86_64__
    memcpy(((ucontext_t *)interrupted)->uc_mcontext.gregs, context.uc_mcontext.gregs,
           (REG_RIP + 1) * sizeof(greg_t));
#else
    ((ucontext_t *)interrupted)->uc_mcontext = context.uc_mcontext;
#endif
}

/*
 * blasd cannot detect this jump, so the abandoned call keeps running. It must not harm later calls.
 */
static void jump_unseen(void)
{
    const struct sigaction action = { .sa_sigaction = return_elsewhere, .sa_flags = SA_SIGINFO };
    static volatile bool jumped;
    static struct task left;

    REQUIRE(sigaction(SIGALRM, &action, NULL) == 0);
    left = task;
    task = task_create("dgemm", task.n);
    task_prepare(&left, 0);
    getcontext(&context);
    if (!jumped) {
        jumped = true;
        ualarm(1000, 0);
        task_run(&left, &blas);
        pause();
    }
    watch_stack_and_result();
    await_daemon();
}

static void mode_changes(void)
{
    int (*set_mode)(const char *) = dlsym(RTLD_DEFAULT, "blasd_set_mode");
    const char *(*summary)(void) = dlsym(RTLD_DEFAULT, "blasd_summary");

    REQUIRE(set_mode("off") == 0 && !daemon_computes());
    REQUIRE(set_mode("sometimes") == -1 && !daemon_computes());
    REQUIRE(set_mode("auto") == 0);
    await_daemon();
    fesetround(FE_UPWARD); /* for a call on the host that the summary counts */
    REQUIRE(!daemon_computes());
    fesetround(FE_TONEAREST);
    task_destroy(&task);
    task = task_create("ddot", 8);
    REQUIRE(!daemon_computes());
    REQUIRE(set_mode("require") == 0 && daemon_computes());
    REQUIRE(set_mode("off") == 0 && !daemon_computes());
    fputs(summary(), stdout);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        { "rounding", rounding },
        { "overflow", overflow },
        { "overflow-often", overflow_often },
        { "descriptors", descriptors },
        { "stderr", data_in_stderr },
        { "jumps", jumps },
        { "mode-changes", mode_changes },
        { "jump-unseen", jump_unseen },
        { "broken-stderr", broken_stderr },
    };
    void *mock = argc == 5 ? dlopen(argv[1], RTLD_NOW) : NULL;

    REQUIRE(mock);
    blas = (struct blas){ dlsym(mock, "ddot_"), dlsym(mock, "dgemm_"), dlsym(mock, "dtrsm_") };
    task = task_create(argv[2], (int)strtol(argv[3], NULL, 10));
    await_daemon();
    for (size_t i = 0; i < COUNT(scenarios); i++)
        if (strcmp(scenarios[i].name, argv[4]) == 0) {
            scenarios[i].run();
            return EXIT_SUCCESS;
        }
    errx(2, "no scenario is called %s", argv[4]);
}
