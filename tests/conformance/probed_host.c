/*
 * A host BLAS that implements only what blasd calls to learn a host's conventions: dot products of
 * at most one element. probed-hosts.sh points every other name at `unreachable`.
 */
#include <complex.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef INT
#define INT int32_t
#endif

void unreachable(void)
{
    abort();
}

double probed_cblas_ddot(INT n, const double *x, INT incx, const double *y)
{
    (void)incx;
    return n > 0 ? *x * *y : 0;
}

float probed_cblas_sdot(INT n, const float *x, INT incx, const float *y)
{
    (void)incx;
    return n > 0 ? *x * *y : 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PARAMETERS(type) const INT *n, const type *x, const INT *incx, const type *y
#define PRODUCT (*n > 0 && *incx != 0 ? *x * *y : 0)

#define RETURNING(name, result, type)                                                              \
    result name(PARAMETERS(type))                                                                  \
    {                                                                                              \
        return PRODUCT;                                                                            \
    }

#define STORING(name, type)                                                                        \
    void name(type *result, PARAMETERS(type))                                                      \
    {                                                                                              \
        *result = PRODUCT;                                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

RETURNING(probed_ddot, double, double)
#ifdef AS_F2C
RETURNING(probed_sdot, double, float)
STORING(probed_cdot, float complex)
STORING(probed_zdot, double complex)
#else
RETURNING(probed_sdot, float, float)
RETURNING(probed_cdot, float complex, float complex)
RETURNING(probed_zdot, double complex, double complex)
#endif
