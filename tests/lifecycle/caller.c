/* A program that knows nothing of blasd, and calls the BLAS once. */
double ddot_(const int *n, const double *x, const int *incx, const double *y, const int *incy);

int main(void)
{
    const double x[] = { 1, 2, 3 };
    const int n = 3, step = 1;

    return ddot_(&n, x, &step, x, &step) != 14;
}
