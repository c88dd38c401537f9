/*
 * usage: compute [--until FILE] saxpy|sdot|sgemm...
 *
 * Calls each routine, again and again until the file exists, and prints the number of calls. The
 * operands are whole numbers, so any result that is not exact is a failure.
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "blasd.h"

enum { LENGTH = 10000, M = 76, N = 68, K = 20 };

static float x[LENGTH], y[LENGTH], result[LENGTH], wanted[LENGTH];
static blasd *connection;
static long calls;

static void draw_operands(void)
{
    for (int i = 0; i < LENGTH; i++) {
        x[i] = (float)(random() % 7 - 3);
        y[i] = (float)(random() % 7 - 3);
        wanted[i] = result[i] = (float)(random() % 7 - 3);
    }
}

static void check(const char *routine, blasd_status status)
{
    if (status != BLASD_OK)
        errx(EXIT_FAILURE, "%s", blasd_last_error(connection));
    for (int i = 0; i < LENGTH; i++) {
        if (result[i] != wanted[i])
            errx(EXIT_FAILURE, "%s: element %d is %g, not %g", routine, i, result[i], wanted[i]);
    }
    calls++;
}

static void call_saxpy(void)
{
    for (int i = 0; i < LENGTH; i++)
        wanted[i] += 2 * x[i];
    check("saxpy", blasd_saxpy(connection, LENGTH, 2, x, 1, result, 1));
}

static void call_sdot(void)
{
    wanted[0] = 0;
    for (int i = 0; i < LENGTH; i++)
        wanted[0] += x[i] * y[i];
    check("sdot", blasd_sdot(connection, LENGTH, x, 1, y, 1, result));
}

static void call_sgemm(bool trans_a, bool trans_b)
{
    for (int j = 0; j < N; j++)
        for (int i = 0; i < M; i++)
            for (int k = 0; k < K; k++)
                wanted[i + j * M] +=
                    x[trans_a ? k + i * K : i + k * M] * y[trans_b ? j + k * N : k + j * K];
    check("sgemm", blasd_sgemm(connection, BLASD_COL_MAJOR, trans_a ? BLASD_TRANS : BLASD_NO_TRANS,
                               trans_b ? BLASD_TRANS : BLASD_NO_TRANS, M, N, K, 1, x,
                               trans_a ? K : M, y, trans_b ? N : K, 1, result, M));
}

static void call(const char *routine)
{
    if (strcmp(routine, "saxpy") == 0) {
        call_saxpy();
    } else if (strcmp(routine, "sdot") == 0) {
        call_sdot();
    } else if (strcmp(routine, "sgemm") == 0) {
        for (int transposes = 0; transposes < 4; transposes++)
            call_sgemm(transposes & 1, transposes & 2);
    } else {
        errx(EXIT_FAILURE, "unknown routine %s", routine);
    }
}

int main(int argc, char **argv)
{
    const char *until = argc > 2 && strcmp(argv[1], "--until") == 0 ? argv[2] : NULL;

    if (blasd_connect(NULL, &connection))
        errx(EXIT_FAILURE, "%s", blasd_last_error(NULL));
    srandom((unsigned)getpid());
    do {
        draw_operands();
        for (int i = until ? 3 : 1; i < argc; i++)
            call(argv[i]);
    } while (until && access(until, F_OK) != 0);
    blasd_disconnect(connection);
    printf("%ld\n", calls);
    return EXIT_SUCCESS;
}
