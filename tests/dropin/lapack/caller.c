/*
 * A program that knows nothing of blasd, and makes one LAPACK call.
 *
 *   caller ROUTINE ORDER [VARIATION...]
 *
 * It prints info and a rounded sum of the results; then work[0]; then a hash of all their bits.
 * Whatever LAPACK does not read holds NaNs. The variations are:
 *
 *   upper, wide     use the upper triangle; give gels fewer rows than columns
 *   zero, twin      one row and column are zero; or equal to another
 *   jitter          add 1e-10 to the diagonal
 *   scaled          scale the rows and columns by up to 2^±100
 *   nan             put a NaN in A
 *   query, cramped  ask for the size of the workspace; give too little
 *   wrong           pass an argument that LAPACK refuses, or pivots that getrf cannot give
 *   kill=PID        kill that process once A has begun to change
 */
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/util/util.h"
#include "tests/dropin/lapack/routines.h"

enum { NRHS = 48, PADDING = 3, WORK_PER_ROW = 200 };

static char **words;
static INT m, n, k, nrhs = NRHS, ld, lwork, info = -99, *pivots;
static double *a, *b, *tau, *work;

#define A(i, j) a[(i) + (size_t)ld * (j)]
#define B(i, j) b[(i) + (size_t)ld * (j)]

void xerbla_(const char *name, const INT *position, size_t length);

void xerbla_(const char *name, const INT *position, size_t length)
{
    printf("%.*s refuses argument %d: ", (int)length, name, (int)*position);
}

/* The rest of the first word of the command line that starts so, or NULL. */
static const char *has(const char *start)
{
    for (char **word = words; *word; word++)
        if (strncmp(*word, start, strlen(start)) == 0)
            return *word + strlen(start);
    return NULL;
}

static double *nans(size_t count)
{
    return memset(malloc(count * sizeof(double)), 0xff, count * sizeof(double));
}

/* The same for (i, j) as for (j, i), and from -1 to 1. */
static double symmetric_noise(int64_t i, int64_t j)
{
    const int64_t pair[] = { min64(i, j), max64(i, j) };

    return (double)(hash_bytes(pair, sizeof pair) % 2001) / 1000 - 1;
}

/* A is positive definite, and serves as any kind of factor too. */
static void fill(void)
{
    const INT odd = n / 2, twin = has("twin") ? n / 3 : odd;
    const bool zero = has("zero"), scaled = has("scaled"), jitter = has("jitter");

    for (INT j = 0; j < n; j++) {
        for (INT i = 0; i < m; i++) {
            const INT row = i == odd ? twin : i, col = j == odd ? twin : j;

            A(i, j) = symmetric_noise(row, col) / n + (row == col) + (jitter && i == j) * 1e-10;
            if (zero && (i == odd || j == odd))
                A(i, j) = 0;
            if (scaled)
                A(i, j) = ldexp(A(i, j), (int)(100 * (i % 3 - 1) + 100 * (j % 3 - 1)));
        }
        pivots[j] = j + 1 + (n - 1 - j) / 2;
        tau[j] = 1 + symmetric_noise(j, j) / 2;
    }
    for (INT j = 0; j < nrhs; j++)
        for (INT i = 0; i < m; i++)
            B(i, j) = symmetric_noise(i, j + n);
    if (has("nan"))
        A(n - 1, 1) = A(1, n - 1) = NAN;
}

static void spoil_unread(bool triangle, bool diagonal, INT first_column)
{
    const bool upper = has("upper");

    for (INT j = 0; j < n; j++)
        for (INT i = 0; i < m; i++)
            if ((triangle && (upper ? i > j : i < j)) || (diagonal && i == j) || j >= first_column)
                A(i, j) = NAN;
}

/* Makes LU exchange rows. */
static void reverse_rows(void)
{
    for (INT j = 0; j < n; j++)
        for (INT i = 0; i < m / 2; i++) {
            const double first = A(i, j);

            A(i, j) = A(m - 1 - i, j);
            A(m - 1 - i, j) = first;
        }
}

static void prepare(void)
{
    fill();
    if (has("dgetrf") || has("dgesv"))
        reverse_rows();
    if (has("dpo") || has("dtr"))
        spoil_unread(true, has("dtr"), n);
    if (has("dor"))
        spoil_unread(true, true, k);
    if (has("wrong")) {
        pivots[n - 1] = 1;
        k = n + 1;
    }
}

static void call(void)
{
    const char *uplo = has("upper") ? "U" : "L", *trans = has("wrong") ? "C" : "N";

    if (has("dgetrf"))
        dgetrf_(&m, &n, a, &ld, pivots, &info);
    else if (has("dgetrs"))
        dgetrs_("T", &n, &nrhs, a, &ld, pivots, b, &ld, &info, 1);
    else if (has("dgesv"))
        dgesv_(&n, &nrhs, a, has("wrong") ? &nrhs : &ld, pivots, b, &ld, &info);
    else if (has("dgetri"))
        dgetri_(&n, a, &ld, pivots, work, &lwork, &info);
    else if (has("dpotrf"))
        dpotrf_(uplo, &n, a, &ld, &info, 1);
    else if (has("dpotrs"))
        dpotrs_(uplo, &n, &nrhs, a, &ld, b, &ld, &info, 1);
    else if (has("dposv"))
        dposv_(uplo, &n, &nrhs, a, &ld, b, &ld, &info, 1);
    else if (has("dpotri"))
        dpotri_(uplo, &n, a, &ld, &info, 1);
    else if (has("dtrtrs"))
        dtrtrs_(uplo, "N", "U", &n, &nrhs, a, &ld, b, &ld, &info, 1, 1, 1);
    else if (has("dtrtri"))
        dtrtri_(uplo, "U", &n, a, &ld, &info, 1, 1);
    else if (has("dgeqrf"))
        dgeqrf_(&m, &n, a, &ld, tau, work, &lwork, &info);
    else if (has("dorgqr"))
        dorgqr_(&m, &n, &k, a, &ld, tau, work, &lwork, &info);
    else if (has("dormqr"))
        dormqr_("L", trans, &m, &nrhs, has("wrong") ? &n : &k, a, &ld, tau, b, &ld, work, &lwork,
                &info, 1, 1);
    else if (has("dgels"))
        dgels_(trans, &m, &n, &nrhs, a, &ld, b, &ld, work, &lwork, &info, 1);
    else if (has("dgeqp3")) /* with no column free to move, it calls dgeqrf */
        dgeqp3_(&m, &n, a, &ld, pivots, tau, work, &lwork, &info);
}

static void *kill_once_changed(void *ready)
{
    const volatile double *watched = &A(1, 0);
    const double before = *watched;

    pthread_barrier_wait(ready);
    while (*watched == before)
        continue;
    kill((pid_t)strtol(has("kill="), NULL, 10), SIGKILL);
    return NULL;
}

/* A NaN counts too, so that it matters where they are. */
static double weighted_sum(const double *x, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += (isnan(x[i]) ? 1e-3 : x[i]) * (double)(1 + i % 7);
    return sum;
}

int main(int argc, char **argv)
{
    pthread_barrier_t ready;
    pthread_t killer;
    long pivot_sum = 0;

    words = argv + 1;
    n = argc > 2 ? (INT)strtol(argv[2], NULL, 10) : 0;
    if (n < NRHS)
        return EXIT_FAILURE;
    m = has("wide") ? n - n / 4 : n;
    k = n - n / 4;
    ld = n + PADDING;
    lwork = has("query") ? -1 : has("cramped") ? 1 : WORK_PER_ROW * n;

    const size_t in_a = (size_t)ld * n, in_b = (size_t)ld * NRHS, in_all = in_a + in_b + n;
    const bool kills = has("kill=");

    a = nans(in_all);
    b = a + in_a;
    tau = b + in_b;
    work = nans((size_t)WORK_PER_ROW * n);
    pivots = calloc((size_t)n, sizeof *pivots);
    prepare();
    if (kills) {
        pthread_barrier_init(&ready, NULL, 2);
        pthread_create(&killer, NULL, kill_once_changed, &ready);
        pthread_barrier_wait(&ready);
    }
    call();
    if (kills)
        pthread_join(killer, NULL);
    for (INT i = 0; i < n; i++)
        pivot_sum += (long)pivots[i] * (1 + i % 7);
    printf("info %ld, pivots %ld, sums %.7g %.7g %.7g\n", (long)info, pivot_sum,
           weighted_sum(a, in_a), weighted_sum(b, in_b), weighted_sum(tau, (size_t)n));
    printf("work %g\nbits %llx\n", work[0], (unsigned long long)hash_bytes(a, in_all * sizeof *a));
    return 0;
}
