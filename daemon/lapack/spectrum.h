/* What the eigenproblems and the SVD share after divide and conquer. */
#ifndef DAEMON_LAPACK_SPECTRUM_H
#define DAEMON_LAPACK_SPECTRUM_H

#include "daemon/lapack/auxiliary.h"
#include "daemon/lapack/qr.h"

/* Which values to keep, and in what order. */
struct selection {
    bool descends;
    int64_t skipped; /* at the start; the others are kept while there is room */
    bool by_value;   /* instead, those in (least, most] are kept */
    double least, most;
    struct view found; /* one integer, for their number */
};

/*
 * Sorts the values of a normalised matrix into `sorted`, at their true scale. Returns the place
 * from which each came, as integers in the workspace. If the matrix was not finite, all are NaN.
 */
struct view sort_values(struct plan *plan, struct view values, struct normalisation of_a,
                        struct selection selection, struct view sorted);

/*
 * X = Q times the real vectors, in the order that sort_values gave. If X has more rows or columns
 * than those, the rest is from the identity.
 */
void form_vectors(struct plan *plan, struct householder q, struct view vectors, struct view order,
                  struct view x);

/*
 * Gives each column of X the sign or phase of the rule in docs/numerics.md. The same columns of
 * `partners`, if it has them, take the conjugate factors.
 */
void apply_sign_rule(struct plan *plan, struct view x, struct view partners);

#endif
