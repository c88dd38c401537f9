/* A BLAS whose "single" precision has 8 bytes, as gfortran can build one. With MAIN, its user. */
#include <stdio.h>

#include "tests/dropin/binding/tiny.h"

double sdot_(DDOT_PARAMETERS);
void sgemm_(DGEMM_PARAMETERS);

#ifdef MAIN
int main(void)
{
    const INT one = 1;
    double c = 0;

    sgemm_("N", "N", &one, &one, &one, &(double){ 1 }, &(double){ 2 }, &one, &(double){ 3 }, &one,
           &(double){ 0 }, &c, &one);
    printf("%g ", c);
}
#else
/* These three routines handle only operands of one element. */
double ddot_(DDOT_PARAMETERS)
{
    return *n > 0 && *incx == *incy ? *x * *y : 0;
}

__typeof__(ddot_) sdot_ __attribute__((alias("ddot_")));

void sgemm_(DGEMM_PARAMETERS)
{
    (void)transa, (void)transb, (void)m, (void)n, (void)k, (void)lda, (void)ldb, (void)ldc;
    *c = *alpha * *a * *b + *beta * *c;
}
#endif
