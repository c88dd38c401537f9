/*
 * A mock host BLAS whose speed a test chooses. It skips zeros, so on the tests' sparse matrices it
 * is faster than any device. With SLOW_HOST set it also sleeps, and is slower than any device. The
 * sleep is divided by SLOW_HOST's value. MOCK_THREADS is the number of threads that it claims to
 * have, which does not change its speed.
 */
#include "tests/dropin/host.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double SLOW_FLOPS_PER_MICROSECOND = 200, TINY_FLOPS = 1e6;

/*
 * Routing expects a large call to be this many times as fast as a tiny one, as in a real BLAS on
 * two threads. A mock that was not would be underestimated, and would win against a busy test
 * machine.
 */
static const double TINY_SLOWDOWN = 4;

ddot_function ddot_;
copy_function scopy_, dcopy_, zcopy_;
float sdot_(const int *n, const float *x, const int *incx, const float *y, const int *incy);
dgemv_function dgemv_;
dgemm_function dgemm_;
dtrsm_function dtrsm_;
int openblas_get_num_threads_(void);

static void account(const double *array, double flops)
{
    const char *slow = getenv("SLOW_HOST");

    count_host_call(&SLOW_FLOPS_PER_MICROSECOND, array);
    if (flops <= TINY_FLOPS)
        flops *= TINY_SLOWDOWN;
    if (slow && flops > 0)
        usleep((useconds_t)(flops / SLOW_FLOPS_PER_MICROSECOND / strtod(slow, NULL)));
}

int openblas_get_num_threads_(void)
{
    const char *threads = getenv("MOCK_THREADS");

    return threads ? (int)strtol(threads, NULL, 10) : 2;
}

double ddot_(const int *n, const double *x, const int *incx, const double *y, const int *incy)
{
    double sum = 0;

    account(y, 2.0 * *n);
    for (long i = 0; i < *n; i++)
        sum += x[i * *incx] * y[i * *incy];
    return sum;
}

/* Without it, blasd would not know how to call scopy. */
float sdot_(const int *n, const float *x, const int *incx, const float *y, const int *incy)
{
    float sum = 0;

    for (long i = 0; i < *n; i++)
        sum += x[i * *incx] * y[i * *incy];
    return sum;
}

/* It is always slow, and does no arithmetic in floating point. */
static void copy(long n, const char *x, long incx, char *y, long incy, long size)
{
    count_host_call(&SLOW_FLOPS_PER_MICROSECOND, NULL);
    usleep(50);
    for (long i = 0; i < n; i++)
        memcpy(y + i * incy * size, x + (incx < 0 ? i + 1 - n : i) * incx * size, (size_t)size);
}

#define DEFINE_COPY(name, size)                                                                    \
    void name(const int *n, const char *x, const int *incx, char *y, const int *incy)              \
    {                                                                                              \
        copy(*n, x, *incx, y, *incy, size);                                                        \
    }
DEFINE_COPY(scopy_, 4)
DEFINE_COPY(dcopy_, 8)
DEFINE_COPY(zcopy_, 16)

void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc)
{
    assert(*transa == 'N' && *transb == 'N');
    account(c, 2.0 * *m * *n * *k);
    for (long j = 0; j < *n; j++, b += *ldb, c += *ldc) {
        for (long i = 0; i < *m; i++)
            c[i] = *beta == 0 ? 0 : *beta * c[i];
        for (long l = 0; l < *k; l++)
            for (long i = 0; b[l] != 0 && i < *m; i++)
                c[i] += *alpha * b[l] * a[i + l * *lda];
    }
}

void dgemv_(const char *trans, const int *m, const int *n, const double *alpha, const double *a,
            const int *lda, const double *x, const int *incx, const double *beta, double *y,
            const int *incy)
{
    assert(*incx == 1 && *incy == 1);
    dgemm_(trans, "N", m, &(int){ 1 }, n, alpha, a, lda, x, n, beta, y, m);
}

void dtrsm_(const char *side, const char *uplo, const char *transa, const char *diag, const int *m,
            const int *n, const double *alpha, const double *a, const int *lda, double *b,
            const int *ldb)
{
    assert(*side == 'L' && *uplo == 'L' && *transa == 'N' && *diag == 'N');
    account(b, 1.0 * *m * *m * *n);
    for (long j = 0; j < *n; j++, b += *ldb) {
        for (long i = 0; i < *m; i++)
            b[i] *= *alpha;
        for (long l = 0; l < *m; l++) {
            b[l] /= a[l + l * *lda];
            for (long i = l + 1; b[l] != 0 && i < *m; i++)
                b[i] -= b[l] * a[i + l * *lda];
        }
    }
}
