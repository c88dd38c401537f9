/*
 * What the routines' tests share. An error is judged as in LAPACK's own tests, by its ratio to what
 * rounding would explain. The norms are Frobenius norms, since those can be estimated in n^2 steps.
 */
#ifndef TESTS_LAPACK_VERIFY_H
#define TESTS_LAPACK_VERIFY_H

#include "tests/conformance/testing.h"
#include "tests/lapack/draw.h"

/* LAPACK's tests pass a ratio below this. */
enum { THRESHOLD = 30 };

/* The largest ratio so far. */
extern real worst_ratio;

/* The relative error that n roundings explain: LAPACK's n epsilon, but less when n exceeds 16. */
real rounding(const struct problem *p, int64_t n);

void assert_small(const char *what, real error, real explained);

/* A matrix P of few columns, with norm(E P) near norm(E) for an E of n columns. */
struct matrix draw_probes(struct problem *p, int64_t n);

/* Runs the call on the daemon. Now and then it does so twice, and compares the results. */
struct call run_checked(struct problem *p, struct call call);

/* Runs a factorisation of A that must succeed, on the daemon or in the reference. */
struct call factor_somewhere(struct problem *p, enum routine routine, struct matrix a);

/*
 * These check that op(A) X = B, and that X A = I. They first scale A to have columns of equal norm,
 * or if it is positive definite a unit diagonal, so that errors in small elements show too.
 */
void assert_solves(struct problem *p, struct matrix a, struct matrix x, struct matrix b);
void assert_inverts(struct problem *p, struct matrix a, struct matrix x);

/* The D that gives D A D a unit diagonal. */
struct matrix diagonal_scales(struct matrix a);

#endif
