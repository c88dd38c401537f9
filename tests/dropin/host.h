/* What the mock host BLAS offers, and what it asks of the program that loads it. */
#ifndef TESTS_DROPIN_HOST_H
#define TESTS_DROPIN_HOST_H

typedef double ddot_function(const int *n, const double *x, const int *incx, const double *y,
                             const int *incy);
typedef void copy_function(const int *n, const char *x, const int *incx, char *y, const int *incy);
typedef void dgemv_function(const char *trans, const int *m, const int *n, const double *alpha,
                            const double *a, const int *lda, const double *x, const int *incx,
                            const double *beta, double *y, const int *incy);
typedef void dgemm_function(const char *transa, const char *transb, const int *m, const int *n,
                            const int *k, const double *alpha, const double *a, const int *lda,
                            const double *b, const int *ldb, const double *beta, double *c,
                            const int *ldc);
typedef void dtrsm_function(const char *side, const char *uplo, const char *transa,
                            const char *diag, const int *m, const int *n, const double *alpha,
                            const double *a, const int *lda, double *b, const int *ldb);

/* The mock reports each call: an address inside its own library, and the call's last array. */
void count_host_call(const void *library, const double *array);

#endif
