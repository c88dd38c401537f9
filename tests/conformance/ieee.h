/*
 * The right answers where the reference BLAS passes over zeros and so hides an Inf or a NaN. These
 * come from plain loops that form the product of every pair of stored elements, and no other.
 */
#ifndef TESTS_CONFORMANCE_IEEE_H
#define TESTS_CONFORMANCE_IEEE_H

#include "tests/conformance/problem.h"

/* True for the solves, trmm and the rank-k updates, unless alpha or the depth is 0. */
bool ieee_covers(const struct problem *p);

/* Solves the problem in `arena`, which is a copy of its own. */
void ieee_solve(const struct problem *p, unsigned char *arena);

#endif
