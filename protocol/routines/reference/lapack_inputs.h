/* Random inputs on which LAPACK's routines succeed. Making them takes one pass over each. */
#ifndef PROTOCOL_ROUTINES_REFERENCE_LAPACK_INPUTS_H
#define PROTOCOL_ROUTINES_REFERENCE_LAPACK_INPUTS_H

#include "protocol/routines/reference/definition.h"

/*
 * Fills every operand that the call reads, and always with the same numbers. A general matrix needs
 * pivoting; a Hermitian one is positive definite; triangles and factors are well conditioned; and
 * reflectors make a unitary Q. The call must access all its operands.
 */
void lapack_fill_inputs(const struct host_call *h);

#endif
