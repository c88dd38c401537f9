/* Random calls and matrices, which follow from a seed, the routine and the case's number. */
#ifndef TESTS_LAPACK_DRAW_H
#define TESTS_LAPACK_DRAW_H

#include "tests/conformance/random.h"
#include "tests/lapack/call.h"

/*
 * The functions here treat those from EXACT on as PLAIN, and leave them to each routine's test.
 * Those from CLUSTERED on are only for the routines of spectra.h.
 */
enum data {
    PLAIN,
    NEAR_OVERFLOW,
    NEAR_UNDERFLOW,
    GRADED_ROWS,
    GRADED_COLUMNS,
    ILL_CONDITIONED,
    EXACT, /* the factorisation has no rounding errors */
    SINGULAR,
    WITH_NAN,
    CLUSTERED,
    REPEATED,
    DIAGONAL,
    GLUED_WILKINSON,
    TRIDIAGONAL,
    ZERO_LINES,
    ZERO,
    DATA_COUNT
};

struct limits {
    int64_t size, least; /* a side of a matrix */
    int64_t length;      /* the long side of a tall or wide one */
};

struct problem {
    struct call call; /* with no operands yet */
    enum data data;
    struct random random;
};

struct problem draw_problem(enum routine routine, const struct precision *precision, int64_t seed,
                            int64_t case_number, const struct limits *limits);

void problem_print(const struct problem *p);

/* Rounds A to the problem's precision, in place. */
struct matrix rounded(const struct problem *p, struct matrix a);

/* Each real or imaginary part is between -1 and 1, whatever the problem's data. */
struct matrix draw_uniform(struct problem *p, int64_t rows, int64_t cols);

/* Between -1 and 1. */
real draw_real(struct problem *p);

/* 1 or -1, or in a complex precision also i or -i. */
number draw_sign(struct problem *p);

struct matrix draw_general(struct problem *p, int64_t rows, int64_t cols);
struct matrix draw_definite(struct problem *p, int64_t n);
struct matrix draw_triangular(struct problem *p, int64_t n);

/* A sparse upper triangle of small whole numbers, with positive powers of two on its diagonal. */
struct matrix draw_exact_upper(struct problem *p, int64_t rows, int64_t cols);

/* B for the system op(A) X = B. */
struct matrix draw_right_hand_sides(struct problem *p, struct matrix a, int64_t nrhs);

/* An index below n, often at an end or beside a multiple of 8. */
int64_t draw_index(struct problem *p, int64_t n);

/* Puts up to three zeros on A's diagonal. Returns the `info` that this calls for. */
int64_t put_zeros_on_diagonal(struct problem *p, struct matrix a);

#endif
