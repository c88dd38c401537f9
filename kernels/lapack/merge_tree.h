/* The tree of divide and conquer, and its arrays. C and OpenCL C both compile this file. */
#ifndef KERNELS_LAPACK_MERGE_TREE_H
#define KERNELS_LAPACK_MERGE_TREE_H

#include "kernels/common/shape.h"

/* At depth k, the n columns are divided as evenly as can be among 2^k nodes. */
static inline shape_int node_start(shape_int n, int depth, shape_int node)
{
    return node * n >> depth;
}

/* The columns of the table that has a row for each vector. secular.cl says how they are used. */
enum merge_column {
    /* From one merge to the next */
    COLUMN_VALUE,
    COLUMN_FIRST, /* the vector's first element in its node */
    COLUMN_LAST,

    /* Within a merge, and in its scale */
    COLUMN_SCALE,
    COLUMN_EDGE, /* FIRST in the left half, and LAST in the right */
    COLUMN_Z,    /* 0 if negligible */
    COLUMN_POLE,
    COLUMN_WEIGHT, /* the cluster's sum of z^2 for its first member, and else 0 */
    COLUMN_BEFORE, /* the sum over the earlier members */
    COLUMN_COSINE,
    COLUMN_SINE,
    COLUMN_SHRINK, /* the true z over the raised one, by which the root is multiplied */
    COLUMN_ORIGIN, /* the pole nearest to the root */
    COLUMN_OFFSET, /* the root's distance from it */
    COLUMN_EXACT_Z,
    MERGE_COLUMNS
};

#endif
