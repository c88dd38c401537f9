/* The right answers, from the reference BLAS that $REFERENCE_BLAS names, or else from ieee.h. */
#ifndef TESTS_CONFORMANCE_REFERENCE_H
#define TESTS_CONFORMANCE_REFERENCE_H

#include "tests/conformance/binding.h"

const struct binding *reference_binding(enum convention convention);

/* Returns a copy of the arena, which the caller frees, in which the outputs' elements are right. */
unsigned char *reference_solve(const struct problem *p);

#endif
