/*
 * Checks what a call left in a copy of the problem's arena, the block that holds all its operands.
 */
#ifndef TESTS_CONFORMANCE_VERIFY_H
#define TESTS_CONFORMANCE_VERIFY_H

#include "tests/conformance/problem.h"

/*
 * Fails the running test, and prints the call, unless every output element agrees with `expected`
 * and every other byte is as it was. Overwrites the outputs in `outcome`.
 */
void verify(const struct problem *p, const unsigned char *expected, unsigned char *outcome);

#endif
