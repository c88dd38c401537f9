/* Any operand, read as the matrix that the routine sees in it. A vector is one column. */
#ifndef CLIENT_CTL_BENCH_MATRIX_H
#define CLIENT_CTL_BENCH_MATRIX_H

#include <complex.h>

#include "protocol/call.h"

struct matrix {
    const void *data;
    enum precision precision;
    enum storage storage;
    enum form form;
    struct stored_matrix stored;
    int64_t stride; /* the leading dimension, or the increment */
    bool turned;    /* element (i, j) is the stored (j, i) */
    bool conjugated, unit_diagonal;
};

struct matrix matrix_of(const struct call *call, enum operand operand, const void *data);
struct matrix matrix_transposed(struct matrix m, bool conjugate);
int64_t matrix_columns(const struct matrix *m);

/* Where the stored element (row, col) lies in `data`; -1 if it is outside the triangle or band. */
int64_t matrix_index(const struct matrix *m, int64_t row, int64_t col);

double complex matrix_at(const struct matrix *m, int64_t i, int64_t j);

#endif
