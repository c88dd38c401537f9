/*
 * Passes bad arguments to a BLAS, and then good ones: wrong LIBRARY. Its error handlers, which only
 * a build with -export-dynamic lets the library see, leave by longjmp as R's does.
 */
#include <dlfcn.h>
#include <err.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/util/constants.h"
#include "tests/dropin/host.h"

typedef void cblas_dsyr_function(int layout, int uplo, int n, double alpha, const double *x,
                                 int incx, double *a, int lda);

static jmp_buf back;
static double a = 3, c = 5;

void xerbla_(const char *name, const int *position, size_t length)
{
    printf("xerbla '%.*s' %d\n", (int)length, name, *position);
    longjmp(back, 1);
}

#ifndef FORTRAN_HANDLER_ONLY
void cblas_xerbla(int position, const char *name, const char *format, ...)
{
    (void)format;
    printf("cblas_xerbla '%s' %d\n", name, position);
    longjmp(back, 1);
}
#endif

static void multiply(dgemm_function *dgemm, const char *transb, int k, int ldc)
{
    const int one = 1;

    if (!setjmp(back))
        dgemm("N", transb, &one, &one, &k, &a, &a, &one, &a, &one, &a, &c, &ldc);
}

static void update(cblas_dsyr_function *dsyr, int incx)
{
    if (!setjmp(back))
        dsyr(BLASD_COL_MAJOR, BLASD_UPPER, 1, a, &a, incx, &c, 1);
}

int main(int argc, char **argv)
{
    cblas_dsyr_function *dsyr;
    dgemm_function *dgemm;

    if (argc != 2 || !dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL))
        errx(EXIT_FAILURE, "cannot load the library");
    *(void **)&dgemm = dlsym(RTLD_DEFAULT, "dgemm_");
    *(void **)&dsyr = dlsym(RTLD_DEFAULT, "cblas_dsyr");
    if (!dgemm || !dsyr)
        errx(EXIT_FAILURE, "%s", dlerror());

    multiply(dgemm, "N", 1, 0);
    multiply(dgemm, "N", -1, 0); /* only the first of two is reported */
    multiply(dgemm, "?", 1, 1);
    update(dsyr, 0);
    printf("untouched: %g\n", c);
    multiply(dgemm, "N", 1, 1);
    printf("computed: %g\n", c);
    return EXIT_SUCCESS;
}
