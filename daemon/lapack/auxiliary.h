/*
 * Small steps that several LAPACK routines take. Throughout this folder, `info` and pivots are
 * views of 32-bit integers, and ' is the conjugate transpose.
 */
#ifndef DAEMON_LAPACK_AUXILIARY_H
#define DAEMON_LAPACK_AUXILIARY_H

#include "daemon/plan/plan.h"

/* Launches a kernel that visits each element of A, and passes it A. Returns the number of groups.
 */
int64_t launch_over_elements(struct plan *plan, const struct program_choice *program,
                             const char *kernel, struct view a);

void clear_info(struct plan *plan, struct view info);

/*
 * Sets `info` to the first row, from 1, in which the triangular A has a 0 on its diagonal, and ends
 * the call there. If there is none, `info` becomes 0.
 */
void stop_if_singular(struct plan *plan, struct view a, struct view info);

/* Sets a general matrix to ones on its diagonal and zeros elsewhere. */
void set_identity(struct plan *plan, struct view a);

/* What brings a matrix's largest element into the range in which LAPACK computes safely. */
struct scaling {
    struct view factor;  /* one real, which is 1 if the matrix is in range */
    struct view is_zero; /* one integer: whether the matrix is all zeros */
};

/* The result is in the workspace. */
struct scaling choose_scaling(struct plan *plan, struct view a);

/* Multiplies A by the factor, or divides it. */
void apply_scaling(struct plan *plan, struct scaling scaling, struct view a);
void undo_scaling(struct plan *plan, struct scaling scaling, struct view a);

/* Sets A to zeros if the integer `flag` is not 0. */
void clear_if(struct plan *plan, struct view flag, struct view a);

#endif
