/*
 * The eigenproblem of a real tridiagonal matrix, and the SVD of a real upper bidiagonal one. Both
 * diagonals have n > 0 elements, and the last of e is 0. The values do not depend on whether
 * vectors are wanted.
 */
#ifndef DAEMON_LAPACK_DIVIDE_CONQUER_H
#define DAEMON_LAPACK_DIVIDE_CONQUER_H

#include "daemon/plan/plan.h"

/* Reals in the workspace, in no order. Vectors that were not wanted have no rows. */
struct real_spectrum {
    struct view values, left, right;
};

/* The eigenvectors are `right`. */
struct real_spectrum solve_tridiagonal(struct plan *plan, struct view d, struct view e,
                                       bool wants_vectors);

struct real_spectrum solve_bidiagonal(struct plan *plan, struct view d, struct view e,
                                      bool wants_left, bool wants_right);

#endif
