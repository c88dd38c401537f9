/*
 * A libblas.so.3 that makes any LAPACK above it slow: OpenBLAS, with a wait in each deep dgemm.
 * With -DONLY_SAMPLE it only seems slow, as it waits only in the product by which routing times a
 * host.
 */
#include <dlfcn.h>
#include <unistd.h>

#include "tests/dropin/host.h"

ddot_function ddot_;
dgemm_function dgemm_;

double ddot_(const int *n, const double *x, const int *incx, const double *y, const int *incy)
{
    return ((ddot_function *)dlsym(RTLD_NEXT, "ddot_"))(n, x, incx, y, incy);
}

void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc)
{
#ifdef ONLY_SAMPLE
    if (*m == 48 && *n == 48 && *k == 48)
#else
    if (*k >= 32)
#endif
        usleep(20000);
    ((dgemm_function *)dlsym(RTLD_NEXT, "dgemm_"))(transa, transb, m, n, k, alpha, a, lda, b, ldb,
                                                   beta, c, ldc);
}
