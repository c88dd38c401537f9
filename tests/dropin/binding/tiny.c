/*
 * If NAME is defined, each product prints it. If SLOW is, products sleep, so any device is faster.
 */
#include "tests/dropin/binding/tiny.h"

#include <stdio.h>
#include <unistd.h>

#ifndef NO_DDOT
double ddot_(DDOT_PARAMETERS)
{
    double sum = 0;

    for (INT i = 0; i < *n; i++)
        sum += x[i * *incx] * y[i * *incy];
    return sum;
}

double cblas_ddot(INT n, const double *x, INT incx, const double *y, INT incy)
{
    return ddot_(&n, x, &incx, y, &incy);
}
#endif

void dgemm_(DGEMM_PARAMETERS)
{
    (void)transa, (void)transb;
#ifdef NAME
    printf("%s ", NAME);
#endif
#ifdef SLOW
    usleep((useconds_t)(*m * *n * *k / 100));
#endif
    for (INT j = 0; j < *n; j++, b += *ldb, c += *ldc) {
        for (INT i = 0; i < *m; i++)
            c[i] = *beta == 0 ? 0 : *beta * c[i];
        for (INT l = 0; l < *k; l++)
            for (INT i = 0; i < *m; i++)
                c[i] += *alpha * b[l] * a[i + l * *lda];
    }
}

void dgemm_batch_(const char *transa, const char *transb, const INT *m, const INT *n, const INT *k,
                  const double *alpha, const double *const *a, const INT *lda,
                  const double *const *b, const INT *ldb, const double *beta, double *const *c,
                  const INT *ldc, const INT *groups, const INT *sizes)
{
    for (INT g = 0; g < *groups; g++)
        for (INT i = 0; i < sizes[g]; i++)
            dgemm_(transa, transb, m + g, n + g, k + g, alpha + g, *a++, lda + g, *b++, ldb + g,
                   beta + g, *c++, ldc + g);
}

void cblas_dgemm_batch(int layout, const int *transa, const int *transb, const INT *m, const INT *n,
                       const INT *k, const double *alpha, const double *const *a, const INT *lda,
                       const double *const *b, const INT *ldb, const double *beta, double *const *c,
                       const INT *ldc, INT groups, const INT *sizes)
{
    static const char none[] = "NNNNNNNN";

    (void)layout, (void)transa, (void)transb;
    dgemm_batch_(none, none, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, &groups, sizes);
}

void cblas_dgemm_batch_strided(int layout, int transa, int transb, INT m, INT n, INT k,
                               double alpha, const double *a, INT lda, INT stride_a,
                               const double *b, INT ldb, INT stride_b, double beta, double *c,
                               INT ldc, INT stride_c, INT count)
{
    (void)layout, (void)transa, (void)transb;
    for (INT i = 0; i < count; i++)
        dgemm_("N", "N", &m, &n, &k, &alpha, a + i * stride_a, &lda, b + i * stride_b, &ldb, &beta,
               c + i * stride_c, &ldc);
}
