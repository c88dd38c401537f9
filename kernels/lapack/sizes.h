/* Sizes on which the daemon and LAPACK's kernels agree. C and OpenCL C both compile this file. */
#ifndef KERNELS_LAPACK_SIZES_H
#define KERNELS_LAPACK_SIZES_H

#include "kernels/common/group_sizes.h"

/* A work-group of swap_rows takes this many interchanges at a time, in this many columns. */
#define SWAPS 32
#define SWAP_COLUMNS 8

/* Spare rows in a panel's copy in local memory, which spread its columns over the banks. */
#define TILE_PADDING 8

/* The items of a work-group that share a column in Cholesky's factorisation. */
#define CHOLESKY_LANES(items, block) LESSER(LESSER(items, block), 16)

#endif
