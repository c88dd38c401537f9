/* The element-wise steps before and after a GEMM core. */
#ifndef DAEMON_BLAS_PACK_H
#define DAEMON_BLAS_PACK_H

#include "daemon/plan/plan.h"

/*
 * Copies what the view stands for to the workspace, as a dense, unconjugated, column-major matrix
 * whose columns start on cache lines. The copy of a zero-filled view is zero-filled too.
 */
struct view pack(struct plan *plan, struct view from);

/* Likewise for a triangle, in whichever orientation is cheaper. The result is zero-filled. */
struct view pack_triangle(struct plan *plan, struct view from);

/* Likewise from halves to floats, in whichever orientation is cheaper. */
struct view widen(struct plan *plan, struct view from);

/* Sets `to`, which is dense and column-major, to alpha times what `from` stands for. */
void copy_scaled(struct plan *plan, struct scalar alpha, struct view from, struct view to);

/*
 * C = alpha (the sum of the slices) + beta C. Any number of slices of C's size lie side by side.
 * If C holds halves, they hold floats.
 */
void add_slices(struct plan *plan, struct scalar alpha, struct view slices, struct scalar beta,
                struct view c);

/*
 * For a GPU, after C = alpha pack_triangle(A) B: undoes the effect of any Inf or NaN in B on the
 * rows of C in which it has met only the zeros around A.
 */
void correct_product(struct plan *plan, struct scalar alpha, struct view a, struct view b,
                     struct view c);

/* Sets the stored elements to 0, without reading them. */
void clear(struct plan *plan, struct view c);

#endif
