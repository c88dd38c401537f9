/*
 * What the level 1 kernels can be asked to do. C and OpenCL C both compile this file. The choice is
 * made at run time because it costs a memory-bound kernel nothing, and saves a dozen programs.
 */
#ifndef KERNELS_BLAS_OPERATIONS_H
#define KERNELS_BLAS_OPERATIONS_H

enum map_operation {
    MAP_ZERO,        /* y = 0 */
    MAP_COPY,        /* y = x */
    MAP_SCALE,       /* y = alpha x */
    MAP_SCALE_PARTS, /* likewise for a real alpha, so that the parts of x do not mix */
    MAP_AXPBY,       /* y = alpha x + beta y */
    MAP_SWAP,        /* x, y = y, x */
    MAP_ROTATE,      /* x, y = gamma x + delta y, alpha x + beta y */
};

#define MAP_WRITES_X(operation) ((operation) == MAP_SWAP || (operation) == MAP_ROTATE)
#define MAP_READS_Y(operation) ((operation) == MAP_AXPBY || MAP_WRITES_X(operation))

enum reduction {
    REDUCE_DOT,
    REDUCE_NRM2,
    REDUCE_ASUM,
    REDUCE_SUM,
    /* For the real double program: the dot product of floats, with a double or a float result. */
    REDUCE_DSDOT,
    REDUCE_SDSDOT,
    /* These find an index. */
    REDUCE_IAMAX,
    REDUCE_IAMIN,
    REDUCE_IMAX,
    REDUCE_IMIN,
};

#define FINDS_BY_MAGNITUDE(reduction) ((reduction) == REDUCE_IAMAX || (reduction) == REDUCE_IAMIN)
#define FINDS_INDEX(reduction)                                                                     \
    (FINDS_BY_MAGNITUDE(reduction) || (reduction) == REDUCE_IMAX || (reduction) == REDUCE_IMIN)

/* Room in the workspace for one group's share of a reduction, in any precision. */
enum { PARTIAL_BYTES = 32 };

#endif
