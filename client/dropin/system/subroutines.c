/* The reference CBLAS calls each Fortran function through a subroutine, and exports those too. */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SUBROUTINE(type, name, parameters, ...)                                                    \
    type name##_(parameters);                                                                      \
    void name##sub_(parameters, type *result)                                                      \
    {                                                                                              \
        *result = name##_(__VA_ARGS__);                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define ONE_VECTOR const void *n, const void *x, const void *incx
#define TWO_VECTORS ONE_VECTOR, const void *y, const void *incy
#define SCALAR_AND_TWO_VECTORS                                                                     \
    const void *n, const void *alpha, const void *x, const void *incx, const void *y,              \
        const void *incy

#define OF_ONE(type, name) SUBROUTINE(type, name, ONE_VECTOR, n, x, incx)
#define OF_TWO(type, name) SUBROUTINE(type, name, TWO_VECTORS, n, x, incx, y, incy)

OF_TWO(float, sdot)
OF_TWO(double, ddot)
OF_TWO(double, dsdot)
OF_TWO(float _Complex, cdotu)
OF_TWO(float _Complex, cdotc)
OF_TWO(double _Complex, zdotu)
OF_TWO(double _Complex, zdotc)
SUBROUTINE(float, sdsdot, SCALAR_AND_TWO_VECTORS, n, alpha, x, incx, y, incy)
OF_ONE(float, snrm2)
OF_ONE(double, dnrm2)
OF_ONE(float, scnrm2)
OF_ONE(double, dznrm2)
OF_ONE(float, sasum)
OF_ONE(double, dasum)
OF_ONE(float, scasum)
OF_ONE(double, dzasum)
OF_ONE(int, isamax)
OF_ONE(int, idamax)
OF_ONE(int, icamax)
OF_ONE(int, izamax)
