/* Random scalars and elements. */
#ifndef TESTS_CONFORMANCE_FILL_H
#define TESTS_CONFORMANCE_FILL_H

#include "tests/conformance/problem.h"
#include "tests/conformance/random.h"

/* Sets the scalars, and just those elements that the routine may read. */
void fill_problem(struct problem *p, struct random *random, bool plain);

#endif
