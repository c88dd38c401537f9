/* A module that multiplies once, and says whether the product is right. With MAIN, a program. */
#include <stdbool.h>
#include <stdio.h>

#include "tests/dropin/binding/tiny.h"

/*
 * This compiles to a tail call, so the return address does not show which object imported dgemm_.
 */
__attribute__((noinline)) void pass_on(DGEMM_PARAMETERS)
{
    dgemm_(DGEMM_ARGUMENTS);
}

#ifdef BY_POINTER
static void (*volatile dgemm)(DGEMM_PARAMETERS) = dgemm_;
#else
#define dgemm pass_on
#endif

bool multiply(void)
{
    const double a[] = { 1, 2, 3, 4 }, one = 1, zero = 0;
    const INT n[] = { 2, -1 }; /* read as 64 bits, a 32-bit n[0] would be negative */
    double c[4] = { 0 };

    dgemm("N", "N", n, n, n, &one, a, n, a, n, &zero, c, n);
    return c[0] == 7 && c[1] == 10 && c[2] == 15 && c[3] == 22;
}

#ifdef MAIN
int main(void)
{
    void (*volatile taken)(DGEMM_PARAMETERS) = dgemm_;

    printf(multiply() && taken ? "ok " : "wrong ");
}
#endif
