/*
 * Dense matrices in a precision and a range beyond any that is tested. Each function returns a new
 * matrix, and free_matrices frees them all.
 */
#ifndef TESTS_LAPACK_MATRIX_H
#define TESTS_LAPACK_MATRIX_H

#include <blasd.h>
#include <complex.h>
#include <math.h>
#include <stdbool.h>

typedef long double real;
typedef long double complex number;

struct matrix {
    int64_t rows, cols;
    number *elements;
};

#define AT(a, i, j) (a).elements[(i) + (j) * (a).rows]

#define FOR_EACH_ELEMENT(i, j, a)                                                                  \
    for (int64_t j = 0; (j) < (a).cols; (j)++)                                                     \
        for (int64_t i = 0; (i) < (a).rows; (i)++)

/* Unlike re + im * I, this keeps a NaN in its own part. */
static inline number from_parts(real re, real im)
{
    const union {
        real parts[2];
        number whole;
    } x = { { re, im } };

    return x.whole;
}

static inline bool is_nan(number x)
{
    return isnan(creall(x)) || isnan(cimagl(x));
}

static inline real squared(number x)
{
    return creall(x) * creall(x) + cimagl(x) * cimagl(x);
}

void free_matrices(void);

struct matrix zeros(int64_t rows, int64_t cols);
struct matrix identity(int64_t rows, int64_t cols);
struct matrix copy_of(struct matrix a);

/* The block whose corner is (i, j). Where it reaches beyond A, it has zeros. */
struct matrix block(struct matrix a, int64_t i, int64_t j, int64_t rows, int64_t cols);
void set_block(struct matrix a, int64_t i, int64_t j, struct matrix from);

/* Not a new matrix: it shares A's elements. */
static inline struct matrix columns(struct matrix a, int64_t first, int64_t count)
{
    return (struct matrix){ a.rows, count, &AT(a, 0, first) };
}

struct matrix transposed(struct matrix a);
struct matrix adjoint(struct matrix a);
struct matrix op(int64_t trans, struct matrix a);

/* Whether a triangle with these flags stores the element. */
bool in_triangle(int64_t uplo, int64_t diag, int64_t i, int64_t j);
struct matrix triangle(int64_t uplo, int64_t diag, struct matrix a);
struct matrix hermitian(int64_t uplo, struct matrix a);

struct matrix scaled(real factor, struct matrix a);
struct matrix difference(struct matrix a, struct matrix b);

/* Its time grows with the number of B's elements that are not 0. */
struct matrix product(struct matrix a, struct matrix b);

/* A' B. */
struct matrix adjoint_product(struct matrix a, struct matrix b);

/* X with A X = B, from one triangle of A. */
struct matrix substitute(int64_t uplo, struct matrix a, struct matrix b);

/* D A and A D, where D has the column `d` on its diagonal. */
struct matrix scale_rows(struct matrix d, struct matrix a);
struct matrix scale_columns(struct matrix a, struct matrix d);
struct matrix reciprocals(struct matrix d);

/* The D that gives each column of A D the norm 1, unless it is 0. */
struct matrix column_scales(struct matrix a);

/* The Frobenius norm. */
real norm(struct matrix a);

real largest_magnitude(struct matrix a);

bool has_nan(struct matrix a);
bool is_finite(struct matrix a);

/* A NaN equals a NaN here. */
bool are_equal(struct matrix a, struct matrix b);

#endif
