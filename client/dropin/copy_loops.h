/*
 * NumPy copies a matrix before and after each LAPACK call, with one call of `copy` for each column.
 * On one core that takes several times as long as the device needs for the call itself. So in auto
 * mode, several threads share each call of such a loop.
 */
#ifndef CLIENT_DROPIN_COPY_LOOPS_H
#define CLIENT_DROPIN_COPY_LOOPS_H

#include "client/dropin/binding.h"

/* Does a call of `copy`, with these five arguments: by itself, or by the binding's function. */
void copy_loops_call(const struct binding *binding, const union word words[5]);

/* The same, as a shortcut (see binding.h). */
void copy_loops_shortcut(union word n, union word x, union word incx, union word y, union word incy,
                         double real0, double real1, double real2, double real3, double real4,
                         double real5, double real6, double real7);

#endif
