/*
 * A module with its own error handler. It makes an invalid call, and then one that OpenBLAS accepts
 * but the reference BLAS does not.
 */
#include <stdbool.h>
#include <stdio.h>

#include "tests/dropin/binding/tiny.h"

void xerbla_(const char *name, const INT *position)
{
    printf("%.5s %d ", name, *position);
}

bool multiply(void)
{
    const INT one = 1, none = 0, negative = -1;
    const double two = 2;
    double c = 7;

    dgemm_("N", "N", &one, &one, &negative, &two, &two, &one, &two, &one, &two, &c, &one);
    dgemm_("N", "N", &one, &one, &none, &two, &two, &one, &two, &none, &two, &c, &one);
    return c == 14;
}
