/*
 * One step of a reduction to tridiagonal or bidiagonal form. C and OpenCL C both compile this file.
 *
 * The step works on B, which is A or A'. Updates are delayed until the end of a panel, so the
 * matrix is really B - L R'. A column x of that is at hand. The step makes the reflector that
 * clears x below its head, adds its effect to L and R, and leaves the next x.
 */
#ifndef KERNELS_LAPACK_TWO_SIDED_STEP_H
#define KERNELS_LAPACK_TWO_SIDED_STEP_H

#include "kernels/common/shape.h"

enum step_kind {
    STEP_BOTH_SIDES, /* of a Hermitian A, stored as its lower triangle */
    STEP_LEFT,       /* B = A */
    STEP_RIGHT,      /* B = A' */
};

/*
 * Passing a dozen views would take much of the time of so short a launch, so this stands for them.
 * All the arrays are in the workspace, and given by their offsets in elements.
 */
struct step {
    shape_int kind, n;
    shape_int number, head; /* x is column `number` of B, and its head is in this row */
    shape_int origin;       /* the tiles cover A from this row and column on */
    shape_int tiles;        /* how many, and so also the length of `forms` */
    shape_int backwards;    /* the tiles are taken in reverse order */

    shape_int a, a_pitch;
    shape_int left, right, delayed; /* L and R, and their columns so far */
    shape_int x, next_x;
    shape_int tau, diagonal, beta; /* results, of which the last two are reals */

    /* What the first launch leaves for the second. Here, x is without its head. */
    shape_int sums;  /* the partial sums of B' x */
    shape_int forms; /* those of x' B x, if B is Hermitian */
    shape_int dots;  /* L' x, and then x' x */
    shape_int pitch; /* of L, R and `sums` */
};

#endif
