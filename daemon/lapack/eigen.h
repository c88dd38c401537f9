/*
 * Hermitian eigenproblems. A is a Hermitian view of either triangle. The eigenvalues w ascend. Z
 * gets a vector for each, unless it has no columns, and may be the matrix that holds A. `info`
 * becomes 1 if A is not finite, and else 0.
 */
#ifndef DAEMON_LAPACK_EIGEN_H
#define DAEMON_LAPACK_EIGEN_H

#include "daemon/lapack/spectrum.h"

void syevd(struct plan *plan, struct view a, struct view w, struct view z, struct view info);

/* Only some eigenvalues. `supports` gets 1 and n by turns. */
void syevr(struct plan *plan, struct view a, struct selection selection, struct view w,
           struct view z, struct view supports, struct view info);

/* LAPACK's itype. */
enum eigenproblem { A_X_EQUALS_W_B_X = 1, A_B_X_EQUALS_W_X, B_A_X_EQUALS_W_X };

/* B becomes its Cholesky factor. If potrf fails, the call ends with n added to its `info`. */
void sygvd(struct plan *plan, enum eigenproblem problem, struct view a, struct view b,
           struct view w, struct view z, struct view info);

#endif
