/* Random inputs on which LAPACK's routines succeed. Making them takes one pass over each. */
#ifndef PROTOCOL_ROUTINES_REFERENCE_LAPACK_INPUTS_H
#define PROTOCOL_ROUTINES_REFERENCE_LAPACK_INPUTS_H

#include "protocol/routines/reference/definition.h"

/*
 * Fills every operand that the call reads, and always with the same numbers. A general matrix needs
 * pivoting; a Hermitian one is positive definite where it must be; triangles and factors are well
 * conditioned; and reflectors make a unitary Q. In a wide A for gelsd the last column repeats the
 * first, so that a vector of its null space is known. No size may be 0.
 */
void lapack_fill_inputs(const struct host_call *h);

#endif
