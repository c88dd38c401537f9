/* A vector in double precision, and what a matrix or its factors do to it, in place. */
#ifndef PROTOCOL_ROUTINES_REFERENCE_VECTOR_H
#define PROTOCOL_ROUTINES_REFERENCE_VECTOR_H

#include "protocol/routines/reference/matrix.h"

/* It has room for `capacity` elements, and those beyond its length are 0. */
struct vector {
    int64_t capacity;
    double complex *at;

    /*
     * The size that its elements have if nothing cancels, to which their rounding errors are
     * proportional. A product multiplies it by the largest 2-norm of a row of the matrix.
     */
    double scale;

    double complex *product; /* workspace */
    double *row_squares;     /* likewise */
};

/* Returns false if there is no memory. The caller releases it in either case. */
bool vector_create(struct vector *v, int64_t capacity);
void vector_release(struct vector *v);

/* Always the same elements for one length. Their magnitudes are from 1/2 to 1. */
void vector_set_random(struct vector *v, int64_t length);

void vector_copy(struct vector *to, const struct vector *from);

/* v -= w */
void vector_subtract(struct vector *v, const struct vector *w);

/* The largest modulus of an element; infinite if one is NaN. */
double vector_largest(const struct vector *v);

/* v = M v, for a matrix in full storage. Returns M's Frobenius norm, which it finds on the way. */
double vector_multiply(struct vector *v, struct matrix m);

/* v = diag(d) v, for a vector d. */
void vector_multiply_diagonal(struct vector *v, struct matrix d);

/* v = L L' v, or U' U v, for the factor in that triangle. */
void vector_multiply_cholesky(struct vector *v, struct matrix factor, bool lower);

/* v = inverse(T) v. The scale becomes the size of the result. */
void vector_solve(struct vector *v, struct matrix t, bool lower);

/* v = P v or P' v, where P is getrf's permutation. The pivots must be in range. */
void vector_permute(struct vector *v, const struct matrix *ipiv, bool transposed);

/* v = Q v or Q' v, where Q is the product of the reflectors that geqrf leaves in A and tau. */
void vector_reflect(struct vector *v, const struct matrix *a, const struct matrix *tau,
                    bool adjoint);

#endif
