/*
 * Keeps an Inf or a NaN from spreading through the zeros that the reference BLAS passes over.
 * docs/kernels.md has the rules. None of this takes halves or batches.
 */
#ifndef DAEMON_BLAS_MEND_H
#define DAEMON_BLAS_MEND_H

#include "daemon/blas/plan.h"
#include "kernels/mend.h"

/*
 * For level 2 and the rank-k updates: whether the reference adds up multiples of A's columns,
 * rather than forming dot products. Only then does it pass over zeros, or leave an empty sum alone.
 */
bool reference_goes_by_columns(const struct call *call);

/* For a triangular call of level 2 or 3. */
enum zeros triangular_zeros(const struct call *call);

/* Follows B = alpha A^-1 `old`, or B = alpha A `old`, for a lower A. */
void mend_triangle(struct plan *plan, bool solve, enum zeros zeros, struct scalar alpha,
                   struct view a, struct view old, struct view b);

/* Returns a gate for struct shape, which is open or, if `closed`, stays closed. */
int64_t new_gate(struct plan *plan, bool closed);

/* The gate closes once it has seen both a zero and an Inf or a NaN. */
void show_to_gate(struct plan *plan, int64_t gate, struct view a);

/*
 * Follows all the products of a rank-k update, once for each of its terms alpha A B', where A's
 * and B's columns are contiguous. If C has a gate, the terms are added when that has kept them out.
 * If not, beta was 0 and some rows may be formed again.
 */
void mend_rank_k(struct plan *plan, bool first_term, struct scalar alpha, struct view a,
                 struct view b, struct view c);

#endif
