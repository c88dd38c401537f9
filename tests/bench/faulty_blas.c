/* A host BLAS whose untransposed dgemm adds $FAULT to one element of the result. */
#include <stdlib.h>

void cblas_dgemm(int layout, int transa, int transb, int m, int n, int k, double alpha,
                 const double *a, int lda, const double *b, int ldb, double beta, double *c,
                 int ldc)
{
    const char *fault = getenv("FAULT");

    (void)layout, (void)transa, (void)transb;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) {
            double sum = 0;

            for (int l = 0; l < k; l++)
                sum += a[i + l * lda] * b[l + j * ldb];
            c[i + j * ldc] = alpha * sum + (beta ? beta * c[i + j * ldc] : 0);
        }
    if (fault)
        c[m / 3 + (n - 1) * ldc] += strtod(fault, NULL);
}
