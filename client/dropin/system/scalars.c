/* The symbols of libblas.so.3 that take a few numbers or letters, and so run in the caller. */
#include <math.h>

#include "client/dropin/system/xerbla.h"
#include "client/util/rotation.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ROTG(name, precision)                                                                      \
    void name(void *a, void *b, void *c, void *s)                                                  \
    {                                                                                              \
        make_rotation(precision, a, b, c, s);                                                      \
    }

#define ROTMG(letter, precision, real)                                                             \
    void letter##rotmg_(real *d1, real *d2, real *x1, const real *y1, real *param)                 \
    {                                                                                              \
        make_modified_rotation(precision, d1, d2, x1, *y1, param);                                 \
    }                                                                                              \
    void cblas_##letter##rotmg(real *d1, real *d2, real *x1, real y1, real *param)                 \
    {                                                                                              \
        make_modified_rotation(precision, d1, d2, x1, y1, param);                                  \
    }

#define CABS1(letter, real, absolute)                                                              \
    real letter##cabs1_(const real *z)                                                             \
    {                                                                                              \
        return absolute(z[0]) + absolute(z[1]);                                                    \
    }                                                                                              \
    real cblas_##letter##cabs1(const real *z)                                                      \
    {                                                                                              \
        return letter##cabs1_(z);                                                                  \
    }                                                                                              \
    void letter##cabs1sub_(const real *z, real *result)                                            \
    {                                                                                              \
        *result = letter##cabs1_(z);                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

ROTG(srotg_, PREC_S)
ROTG(drotg_, PREC_D)
ROTG(crotg_, PREC_C)
ROTG(zrotg_, PREC_Z)
ROTG(cblas_srotg, PREC_S)
ROTG(cblas_drotg, PREC_D)
ROTG(cblas_crotg, PREC_C)
ROTG(cblas_zrotg, PREC_Z)
ROTMG(s, PREC_S, float)
ROTMG(d, PREC_D, double)
CABS1(s, float, fabsf)
CABS1(d, double, fabs)

/* Not toupper, whose answer depends on the locale. */
static int capital(char letter)
{
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
}

int lsame_(const char *a, const char *b)
{
    return capital(*a) == capital(*b);
}

void xerbla_array_(const char *name, const int *length, const int *position)
{
    xerbla_(name, position, *length > 0 ? (size_t)*length : 0);
}
