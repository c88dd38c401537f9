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

/* Likewise a kernel of the family `auxiliary`. */
int64_t launch_auxiliary(struct plan *plan, const char *kernel, struct view a);

/* Launches a single group of that family, and passes it A. */
void launch_one_group(struct plan *plan, const char *kernel, struct view a);

/* Likewise a group for each row, which may read as many elements as there are rows. */
void launch_group_per_row(struct plan *plan, const char *kernel, struct view a);

/* A vector of reals in the workspace. */
struct view workspace_reals(struct plan *plan, int64_t count);

void clear_info(struct plan *plan, struct view info);

/*
 * Sets `info` to the first row, from 1, in which the triangular A has a 0 on its diagonal, and ends
 * the call there. If there is none, `info` becomes 0.
 */
void stop_if_singular(struct plan *plan, struct view a, struct view info);

/* Unless `info` is 0, adds the amount to it and ends the call. */
void stop_if_failed(struct plan *plan, struct view info, int64_t amount);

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

/* Three integers. The matrix was divided by 2^exponent. */
struct normalisation {
    struct view exponent, is_zero, info;
};

/*
 * Scales A by a power of two, so that its largest element is from 1 to 2, and sets `info` to 0. If
 * A holds an Inf or a NaN, it instead becomes all zeros, and `info` becomes 1.
 */
struct normalisation normalise(struct plan *plan, struct view a, struct view info);

/* Sets A to zeros if the integer `flag` is not 0. */
void clear_if(struct plan *plan, struct view flag, struct view a);

#endif
