/*
 * The reductions of a square matrix to real tridiagonal or bidiagonal form, by reflectors from both
 * sides. The matrix must come from pack(), with a largest element of about 1. It is replaced with
 * the reflectors, and the other results are added to the workspace.
 */
#ifndef DAEMON_LAPACK_TWO_SIDED_H
#define DAEMON_LAPACK_TWO_SIDED_H

#include "daemon/lapack/qr.h"

/*
 * A = Q T P'. Both of T's diagonals have n reals, and the last of e is 0. A product of reflectors
 * with n - 1 rows leaves the first row alone.
 */
struct condensed_form {
    struct view d, e;
    struct householder q, p;
};

/* T is symmetric, and P is Q. Only A's lower triangle counts. */
struct condensed_form tridiagonalise(struct plan *plan, struct view a);

/* T is upper bidiagonal. */
struct condensed_form bidiagonalise(struct plan *plan, struct view a);

#endif
