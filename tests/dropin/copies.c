/*
 * copies LIBRARY SCENARIO: copies a matrix with one call for each column, checks every byte, and
 * prints the share of the calls that reached the host, in per cent.
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/util/util.h"
#include "tests/dropin/host.h"

/* Each half of the memory has room for a matrix of the largest elements, with some to spare. */
enum { ROWS = 4099, COLS = 150, HALF = (ROWS + 1) * COLS * 16 };

static const struct scenario {
    const char *name, *routine;
    int element;
    int from, from_step, incx; /* the first column, from it to the next, and down a column */
    int to, to_step, incy;
    bool pauses; /* between the calls */
} scenarios[] = {
    { "gather", "dcopy_", 8, 0, 1, COLS, HALF / 8, ROWS + 1, 1 },
    { "scatter", "zcopy_", 16, HALF / 16, ROWS + 1, 1, 0, 1, COLS },
    { "contiguous", "scopy_", 4, 1, ROWS, 1, HALF / 4, ROWS + 1, 1 },
    { "falling", "dcopy_", 8, COLS - 1, -1, COLS, HALF / 8, ROWS + 1, 1 },
    { "overlapping", "dcopy_", 8, 0, ROWS + 1, 1, 1, ROWS + 1, 1 },
    { "reversed", "dcopy_", 8, 0, ROWS, -1, HALF / 8, ROWS, 1 },
    { "onto-one", "dcopy_", 8, 0, ROWS, 1, HALF / 8, 1, 0 },
    { "pausing", "dcopy_", 8, 0, 1, COLS, HALF / 8, ROWS + 1, 1, true },
};

static char memory[2 * HALF], expected[2 * HALF];
static int host_calls;

void count_host_call(const void *library, const double *array)
{
    (void)library, (void)array;
    host_calls++;
}

static void prepare(const struct scenario *s)
{
    const size_t size = (size_t)s->element;

    for (size_t i = 0; i < sizeof memory; i++)
        memory[i] = expected[i] = (char)(hash_bytes(&i, sizeof i) >> 24);
    for (long j = 0; j < COLS; j++)
        for (long i = 0; i < ROWS; i++)
            memcpy(expected + (s->to + j * s->to_step + i * s->incy) * s->element,
                   expected + (s->from + j * s->from_step +
                               (s->incx < 0 ? ROWS - 1 - i : i) * abs(s->incx)) *
                                  s->element,
                   size);
}

static void copy_columns(const struct scenario *s, copy_function *copy)
{
    for (long j = 0; j < COLS; j++) {
        copy(&(int){ ROWS }, memory + (s->from + j * s->from_step) * s->element, &s->incx,
             memory + (s->to + j * s->to_step) * s->element, &s->incy);
        if (s->pauses)
            usleep(1000);
    }
}

static void check_copy(const struct scenario *s, copy_function *copy)
{
    prepare(s);
    feclearexcept(FE_ALL_EXCEPT);
    errno = 0;
    copy_columns(s, copy);
    if (errno || fetestexcept(FE_ALL_EXCEPT))
        errx(EXIT_FAILURE, "errno or a floating-point flag was set");
    if (memcmp(memory, expected, sizeof memory) != 0)
        errx(EXIT_FAILURE, "the copy is wrong");
}

static sigjmp_buf interrupted;

static void jump(int number)
{
    siglongjmp(interrupted, number);
}

/* Whatever the moment of the jump, nothing is written after it. */
static void interrupt_copies(const struct scenario *s, copy_function *copy)
{
    signal(SIGALRM, jump);
    if (!sigsetjmp(interrupted, true)) {
        ualarm(20000, 0);
        for (;;)
            copy_columns(s, copy);
    }
    memset(memory + HALF, 0, HALF);
    usleep(5000);
    for (size_t i = HALF; i < sizeof memory; i++)
        if (memory[i] != 0)
            errx(EXIT_FAILURE, "memory was written after a jump");
}

static void await_one_thread(void)
{
    struct stat threads;

    for (int tries = 0; stat("/proc/self/task", &threads) == 0 && threads.st_nlink > 3; tries++) {
        if (tries == 10000)
            errx(EXIT_FAILURE, "the threads have not ended");
        usleep(1000);
    }
}

int main(int argc, char **argv)
{
    const struct scenario *s = scenarios;
    copy_function *copy;
    int status;

    while (argc == 3 && s < scenarios + COUNT(scenarios) && strcmp(s->name, argv[2]) != 0)
        s++;
    if (argc != 3 || s == scenarios + COUNT(scenarios))
        errx(EXIT_FAILURE, "usage: copies LIBRARY SCENARIO");
    copy = (copy_function *)dlsym(dlopen(argv[1], RTLD_NOW), s->routine);
    copy(&(int){ 0 }, memory, &s->incx, memory, &s->incy); /* which has the host probed */
    host_calls = 0;
    check_copy(s, copy);
    if (fork() == 0) {
        check_copy(s, copy);
        if (strcmp(s->name, "gather") == 0) {
            interrupt_copies(s, copy);
            check_copy(s, copy);
            await_one_thread();
        }
        _exit(EXIT_SUCCESS);
    }
    if (wait(&status) < 0 || status != 0)
        errx(EXIT_FAILURE, "a forked child failed");
    await_one_thread();
    printf("%d\n", 100 * host_calls / COLS);
    return EXIT_SUCCESS;
}
