/*
 * Whether a matrix is graded: some row or column is far smaller than another. The daemon's errors
 * are relative to the norm, and can then swamp values and vectors that a host often gets right.
 */
#ifndef CLIENT_DROPIN_GRADING_H
#define CLIENT_DROPIN_GRADING_H

#include "protocol/routines/call.h"

/* For an eigenproblem, an SVD or gelsd. Of most matrices it reads only a few elements a column. */
bool has_graded_matrix(const struct call *call, void *const operands[MAX_OPERANDS]);

#endif
