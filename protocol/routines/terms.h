/* For the routine table: how many terms a call, or one item of a batch, computes. */
#ifndef PROTOCOL_ROUTINES_TERMS_H
#define PROTOCOL_ROUTINES_TERMS_H

#include "protocol/routines/call.h"

/* One for each of n elements. */
double terms_of_vector(const struct call *call);

/* One for each stored element of the operand A. */
double terms_of_matrix(const struct call *call);

/* The product of the routine's loops, unless the operand A is not used. */
double terms_of_product(const struct call *call);

#endif
