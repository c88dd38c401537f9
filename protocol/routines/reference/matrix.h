/* An operand in host memory, read as the matrix that the routine sees. A vector is one column. */
#ifndef PROTOCOL_ROUTINES_REFERENCE_MATRIX_H
#define PROTOCOL_ROUTINES_REFERENCE_MATRIX_H

#include <complex.h>
#include <math.h>

#include "protocol/routines/call.h"

struct matrix {
    void *data;
    enum precision precision;
    enum storage storage;
    enum form form;
    struct stored_matrix stored;
    int64_t stride;  /* the leading dimension, or the increment */
    bool transposed; /* element (i, j) is the stored (j, i) */
    bool conjugated, unit_diagonal;
};

/* A sum, and the sum of its terms' magnitudes, to which its rounding error is proportional. */
struct sum {
    double complex value;
    double magnitude;
};

static inline double complex complex_of(struct scalar s)
{
    return __builtin_complex(s.re, s.im);
}

static inline double magnitude_of(double complex z)
{
    return fabs(creal(z)) + fabs(cimag(z));
}

static inline double squared_modulus(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

static inline void sum_add(struct sum *sum, double complex term)
{
    sum->value += term;
    sum->magnitude += magnitude_of(term);
}

/* Adds the terms of element (i, j) of the product factor * left * right. */
void sum_add_product(struct sum *sum, double complex factor, const struct matrix *left,
                     const struct matrix *right, int64_t i, int64_t j);

struct matrix matrix_of(const struct call *call, int operand, void *data);
struct matrix matrix_identity(int64_t n);
struct matrix matrix_transposed(struct matrix m, bool conjugate);

/* Parts of a matrix in full storage: its first rows and columns, or a triangle or trapezium. */
struct matrix matrix_corner(struct matrix m, int64_t rows, int64_t cols);
struct matrix matrix_triangle(struct matrix m, bool lower);
struct matrix matrix_unit_lower(struct matrix m);

/* The Hermitian matrix that one triangle of a square matrix defines. */
struct matrix matrix_hermitian(struct matrix m, bool lower);

static inline int64_t matrix_rows(const struct matrix *m)
{
    return m->transposed ? m->stored.cols : m->stored.rows;
}

static inline int64_t matrix_columns(const struct matrix *m)
{
    return m->transposed ? m->stored.rows : m->stored.cols;
}

/* Where the stored element (row, col) lies in `data`; -1 if it is outside the triangle or band. */
int64_t matrix_index(const struct matrix *m, int64_t row, int64_t col);

/* Whether element (i, j) has a place in memory. */
bool matrix_stores(const struct matrix *m, int64_t i, int64_t j);

/* Any element, also one that symmetry, a unit diagonal or a band implies. */
double complex matrix_at(const struct matrix *m, int64_t i, int64_t j);

/* For an element that it stores. */
void matrix_set(const struct matrix *m, int64_t i, int64_t j, double complex value);

#endif
