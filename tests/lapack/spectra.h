/* Matrices for the routines that find eigenvalues or singular values. */
#ifndef TESTS_LAPACK_SPECTRA_H
#define TESTS_LAPACK_SPECTRA_H

#include "tests/lapack/draw.h"

struct sample {
    struct matrix a;
    struct matrix lowest; /* those of its lowest values that are known, ascending; maybe none */
};

/* With the problem's kind of data. It is Hermitian if the routine takes `uplo`. */
struct sample draw_sample(struct problem *p, int64_t rows, int64_t cols);

/* The tridiagonal matrix (-1, 2, -1). */
struct sample second_differences(int64_t n);

/* Multiplies it by 2 to this power, and rounds it. */
struct sample scaled_sample(const struct problem *p, int exponent, struct sample sample);

#endif
