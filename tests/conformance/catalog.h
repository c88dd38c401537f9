/*
 * The BLAS as its specification describes it. This shares nothing with the product's routine table,
 * so that a mistake in one is not repeated in the other.
 */
#ifndef TESTS_CONFORMANCE_CATALOG_H
#define TESTS_CONFORMANCE_CATALOG_H

#include <stddef.h>

#include "protocol/routines/precision.h"

/* clang-format off */
enum argument {
    END,
    LAYOUT, SIDE, UPLO, TRANS, TRANSB, DIAG,
    M, N, K, KL, KU,
    ALPHA, BETA, COS, SIN, ROTATION,
    A, B, C, X, Y, RESULT,
    ARGUMENT_COUNT
};
/* clang-format on */

enum trait {
    /* Of the matrix A, or of C in a rank-k update */
    BANDED = 1 << 0,
    PACKED = 1 << 1,
    HERMITIAN = 1 << 2,
    /* Of the operation */
    SOLVES = 1 << 3,
    COPIES = 1 << 4,
    WRITES_BOTH = 1 << 5, /* x as well as y */
    REAL_ALPHA = 1 << 6,
    REAL_BETA = 1 << 7,
    /* Of the result */
    GIVES_SUM = 1 << 8, /* of magnitudes */
    GIVES_NORM = 1 << 9,
    GIVES_INDEX = 1 << 10,
    GIVES_DOUBLE = 1 << 11,
    SUMS_IN_DOUBLE = 1 << 12,
};

enum { MAX_ARGUMENTS = 12, NAME_SIZE = 12, MAX_ROUTINES = 200 };

struct routine {
    char name[NAME_SIZE];
    enum precision precision;
    /*
     * In CBLAS order, ending with END. Every array but a packed one is followed by its stride,
     * which is not listed. The last array is the output.
     */
    const enum argument *arguments;
    unsigned traits;
};

extern const char *const argument_names[ARGUMENT_COUNT];

/* Every routine in every precision. */
const struct routine *catalog(size_t *count);

/* The routine with this BLAS name, which must exist. */
const struct routine *catalog_find(const char *name);

bool routine_takes(const struct routine *routine, enum argument argument);
int routine_level(const struct routine *routine);

/* The type of a scalar, or of an array's elements. An index counts as a double, for its size. */
enum precision routine_type_of(const struct routine *routine, enum argument argument);

#endif
