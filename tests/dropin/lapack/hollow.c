/*
 * A mock LAPACK with 64-bit integers and no BLAS. It computes nothing, but answers queries and
 * empty calls. For any other, `info` is the length of its first string, negated. With -DMUTE it
 * never sets `info`.
 */
#define INT int64_t
#include "tests/dropin/lapack/routines.h"

#include <stdbool.h>

static void answer(INT *info, bool done, size_t length)
{
#ifndef MUTE
    *info = done ? 0 : -(INT)length;
#endif
    (void)info, (void)done, (void)length;
}

void dgetrf_(SIZE m, SIZE n, double *a, SIZE lda, INT *pivots, INT *info)
{
    (void)m, (void)a, (void)lda, (void)pivots;
    answer(info, *n == 0, 1);
}

void dgetri_(SIZE n, double *a, SIZE lda, INT *pivots, double *work, SIZE lwork, INT *info)
{
    (void)a, (void)lda, (void)pivots;
    *work = 77;
    answer(info, *n == 0 || *lwork == -1, 1);
}

void dpotrf_(FLAG uplo, SIZE n, double *a, SIZE lda, INT *info, size_t length)
{
    (void)uplo, (void)a, (void)lda;
    answer(info, *n == 0, length);
}
