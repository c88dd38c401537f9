/* Calls made up from a row of the routine table, for warming up, checking and timing. */
#ifndef PROTOCOL_ROUTINES_SAMPLE_H
#define PROTOCOL_ROUTINES_SAMPLE_H

#include "protocol/routines/call.h"

/*
 * Returns a call with those of the model's arguments that its routine takes, and no lists. Where
 * the model has a 0 that would not be legal, the call is column-major, left-sided, lower, not
 * transposed and non-unit, and its operands have no gaps. A batch's items lie side by side. A
 * spectral routine finds all values and all vectors, and its itype is 1.
 */
struct call sample_from_model(const struct call *model);

/*
 * A valid call whose matrices are n by n, with scalars of 0.5. A routine without matrices gets
 * vectors of n * n elements. A batch is empty.
 */
struct call sample_call(enum op op, enum precision precision, int64_t n);

/* The stride that leaves no gaps in its operand. The arguments before it must be set. */
int64_t sample_dense_stride(const struct call *call, enum param stride);

#endif
