/* An operand as the kernels see it: a shape within one of a plan's buffers. */
#ifndef DAEMON_PLAN_VIEW_H
#define DAEMON_PLAN_VIEW_H

#include "kernels/common/shape.h"
#include "protocol/routines/call.h"

/* A plan's buffers are the call's operands, in argument order, and then its workspace. */
enum { BUFFER_WORKSPACE = MAX_OPERANDS, BUFFER_COUNT };

/* A buffer's start is aligned to at least this many bytes. */
enum { BUFFER_ALIGNMENT = 128 };

struct view {
    int buffer;
    struct shape shape;
    int64_t items;       /* of a batch; 1 outside one, or if they all use this same matrix */
    bool is_zero_filled; /* zeros are in memory outside the shape's diagonals, and may be read */
};

struct view view_transposed(struct view v);
struct view view_conjugated(struct view v);
struct view view_adjoint(struct view v); /* both */

/* A triangle or trapezoid of a matrix in full storage, with zeros for the rest. */
struct view view_lower(struct view v);
struct view view_upper(struct view v);
struct view view_unit_lower(struct view v);

/* Of a triangle: the part off its diagonal, and the Hermitian matrix that it stands for. */
struct view view_without_diagonal(struct view v);
struct view view_hermitian(struct view v);

/*
 * The rows x cols block at (i, j). Only a block on the diagonal keeps `mirror` and `unit_diag`, so
 * any other block of a symmetric or Hermitian matrix must come from the stored triangle.
 */
struct view view_block(struct view v, int64_t i, int64_t j, int64_t rows, int64_t cols);

static inline struct view view_first_rows(struct view v, int64_t rows)
{
    return view_block(v, 0, 0, rows, v.shape.cols);
}

/* About what share of the elements is stored, in a triangle, a trapezoid or a full matrix. */
double shape_stored_share(const struct shape *s);

/* Whether every element is stored, at plain strides, and means what it holds (or its conjugate). */
bool view_is_dense(struct view v);

#endif
