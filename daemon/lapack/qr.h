/*
 * The QR factorisation. Q = H1 H2 ... Hk, where Hi = I - tau[i] v v'. Column i of a matrix of
 * reflectors holds v below its diagonal; v has a 1 on the diagonal, and zeros above.
 */
#ifndef DAEMON_LAPACK_QR_H
#define DAEMON_LAPACK_QR_H

#include "daemon/plan/plan.h"

/* Q by its reflectors, which have a column for each element of tau. */
struct householder {
    struct view reflectors, tau;
};

struct householder householder_conjugated(struct householder q);

/* Replaces A with R and the reflectors. tau has min(rows, cols) elements. */
void geqrf(struct plan *plan, struct view a, struct view tau);

/* Replaces A, whose first columns are reflectors, with the first columns of their Q. */
void orgqr(struct plan *plan, struct view a, struct view tau);

/* C = Q C, or Q' C if `adjoint` is set. */
void ormqr(struct plan *plan, struct householder q, bool adjoint, struct view c);

#endif
