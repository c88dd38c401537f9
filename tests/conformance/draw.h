/* Random problems. */
#ifndef TESTS_CONFORMANCE_DRAW_H
#define TESTS_CONFORMANCE_DRAW_H

#include "tests/conformance/problem.h"
#include "tests/conformance/random.h"

struct limits {
    int64_t least, size; /* of a matrix's side */
    int64_t length;      /* the longest level 1 vector; the shortest is in proportion */
    int64_t work;        /* multiplications in level 3; one size shrinks to stay within it */
    bool nonfinite;      /* every case has DATA_NONFINITE, rather than one in four */
    bool rounded;        /* likewise DATA_ROUNDED */
};

/*
 * A routine's first cases are plain: exact data, nothing that lets the routine skip its work, and
 * an output of full size; the second has beta = 0. Runs at large sizes can afford few more.
 */
enum { PLAIN_CASES = 2 };

/* The same arguments give the same problem. The caller frees its arena. */
struct problem draw_problem(const struct routine *routine, uint64_t seed, int number,
                            const struct limits *limits);

#endif
