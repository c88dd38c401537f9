/*
 * Prints checksums of whole-numbered results from any BLAS whose integers are INT. With MKL
 * defined, it follows that library's conventions, and uses its other spellings too.
 */
#include <complex.h>
#include <stdio.h>

#include "protocol/util/constants.h"
#include "tests/dropin/binding/tiny.h"

enum { M = 150, N = 140, K = 130, LD = 160 };

#define CBLAS_DGEMM_PARAMETERS(type)                                                               \
    int, int, int, type, type, type, double, const double *, type, const double *, type, double,   \
        double *, type
#define DOT_PARAMETERS const INT *, const void *, const INT *, const void *, const INT *

void cblas_dgemm(CBLAS_DGEMM_PARAMETERS(INT)), cblas_dgemm_64(CBLAS_DGEMM_PARAMETERS(int64_t));
void dgemm(DGEMM_PARAMETERS), DGEMM(DGEMM_PARAMETERS);
float sdot_(DOT_PARAMETERS);
INT idamax_(const INT *, const double *, const INT *);
#ifdef MKL
void zdotc_(double complex *, DOT_PARAMETERS);
#else
double complex zdotc_(DOT_PARAMETERS);
#endif

static double a[LD * LD], b[LD * LD], c[LD * LD];
static const INT m = M, n = N, k = K, ld = LD, step = 1;

static void show(const char *name)
{
    double sum = 0;

    for (int i = 0; i < LD * LD; i++)
        sum += c[i] * (i % 101 + 1);
    printf("%s %.17g\n", name, sum);
}

static void multiply(void (*function)(DGEMM_PARAMETERS), const char *name)
{
    function("T", "N", &m, &n, &k, &(double){ 2 }, a, &ld, b, &ld, &(double){ -1 }, c, &ld);
    show(name);
}

int main(void)
{
    static const float x[] = { 1, 2, 3 };
    double complex product;

    for (int i = 0; i < LD * LD; i++) {
        a[i] = i % 7 - 3;
        b[i] = i % 11 - 4;
    }
    multiply(dgemm_, "dgemm_");
    cblas_dgemm(BLASD_ROW_MAJOR, BLASD_NO_TRANS, BLASD_TRANS, M, N, K, 3, a, LD, b, LD, 1, c, LD);
    show("cblas_dgemm");
#ifdef MKL
    multiply(dgemm, "dgemm");
    multiply(DGEMM, "DGEMM");
    cblas_dgemm_64(BLASD_COL_MAJOR, BLASD_TRANS, BLASD_TRANS, M, N, K, 5, a, LD, b, LD, 1, c, LD);
    show("cblas_dgemm_64");
    zdotc_(&product, &m, a, &step, b, &step);
#else
    product = zdotc_(&m, a, &step, b, &step);
#endif
    printf("zdotc_ %g %g\n", creal(product), cimag(product));
    printf("sdot_ %g\n", sdot_(&(INT){ 3 }, x, &step, x, &step));
    printf("idamax_ %lld\n", (long long)idamax_(&m, b, &step));
    return 0;
}
