/* How a matrix or a vector lies in a buffer. C and OpenCL C both compile this file. */
#ifndef KERNELS_COMMON_SHAPE_H
#define KERNELS_COMMON_SHAPE_H

#ifdef __OPENCL_VERSION__
typedef long shape_int;
#else
#include <stdbool.h>
#include <stdint.h>
typedef int64_t shape_int;
#endif

/* What stands for the elements outside the stored diagonals. */
enum mirror { MIRROR_NONE /* zero */, MIRROR_SYMMETRIC, MIRROR_HERMITIAN };

/*
 * Full, banded and packed storage share one index function, in which layout and transposition are
 * strides, a band is a limit on i - j, and packing is a term that grows with the triangle.
 * A vector has one column. Every member is 64 bits wide, so all compilers lay it out alike.
 */
struct shape {
    shape_int rows, cols;
    shape_int offset, row_step, col_step; /* in elements; steps may be negative or zero */
    shape_int row_curve, col_curve;       /* -1 or 1 for packed storage, else 0 */
    shape_int below, above;               /* (i, j) is stored if -above <= i - j <= below */
    shape_int mirror;                     /* enum mirror; a Hermitian diagonal counts as real */
    shape_int unit_diag;                  /* the diagonal counts as 1 and is never read */
    shape_int conj;                       /* stored values count as their conjugates */

    /*
     * In a batch, item t lies t * item_step further on. If item_list is not 0, it is instead at
     * offsets[item_list - 1] of the batch's table, all of which item_step divides.
     */
    shape_int item_step, item_list;
};

static inline shape_int shape_index(const struct shape *s, shape_int i, shape_int j)
{
    return s->offset + i * s->row_step + j * s->col_step + s->row_curve * i * (i + 1) / 2 +
           s->col_curve * j * (j + 1) / 2;
}

static inline int shape_stores(const struct shape *s, shape_int i, shape_int j)
{
    return i - j <= s->below && j - i <= s->above;
}

/* Whether some of the diagonals are not stored, as in a triangle. */
static inline bool shape_is_cut(const struct shape *s)
{
    return s->below < s->rows - 1 || s->above < s->cols - 1;
}

#endif
