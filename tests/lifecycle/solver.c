/* A program that knows nothing of blasd, and has LAPACK solve a small system by LU. */
void dgesv_(const int *n, const int *nrhs, double *a, const int *lda, int *pivots, double *b,
            const int *ldb, int *info);

int main(void)
{
    double a[] = { 2, 1, 2, 3 }, b[] = { 6, 7 };
    const int n = 2, nrhs = 1;
    int pivots[2], info;

    dgesv_(&n, &nrhs, a, &n, pivots, b, &n, &info);
    return info != 0 || b[0] != 1 || b[1] != 2;
}
