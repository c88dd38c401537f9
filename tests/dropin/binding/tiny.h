/* A BLAS of a few routines, for column-major products with no transposes. */
#ifndef TESTS_DROPIN_BINDING_TINY_H
#define TESTS_DROPIN_BINDING_TINY_H

#include <stdint.h>

#ifndef INT
#define INT int32_t
#endif

#define DDOT_PARAMETERS                                                                            \
    const INT *n, const double *x, const INT *incx, const double *y, const INT *incy
#define DGEMM_PARAMETERS                                                                           \
    const char *transa, const char *transb, const INT *m, const INT *n, const INT *k,              \
        const double *alpha, const double *a, const INT *lda, const double *b, const INT *ldb,     \
        const double *beta, double *c, const INT *ldc
#define DGEMM_ARGUMENTS transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc

double ddot_(DDOT_PARAMETERS);
void dgemm_(DGEMM_PARAMETERS);

/* MKL's batches */
void dgemm_batch_(const char *transa, const char *transb, const INT *m, const INT *n, const INT *k,
                  const double *alpha, const double *const *a, const INT *lda,
                  const double *const *b, const INT *ldb, const double *beta, double *const *c,
                  const INT *ldc, const INT *groups, const INT *sizes);
void cblas_dgemm_batch(int layout, const int *transa, const int *transb, const INT *m, const INT *n,
                       const INT *k, const double *alpha, const double *const *a, const INT *lda,
                       const double *const *b, const INT *ldb, const double *beta, double *const *c,
                       const INT *ldc, INT groups, const INT *sizes);
void cblas_dgemm_batch_strided(int layout, int transa, int transb, INT m, INT n, INT k,
                               double alpha, const double *a, INT lda, INT stride_a,
                               const double *b, INT ldb, INT stride_b, double beta, double *c,
                               INT ldc, INT stride_c, INT count);

#endif
