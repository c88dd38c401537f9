/* How some kernels divide a work-group's items. C and OpenCL C both compile this file. */
#ifndef KERNELS_COMMON_GROUP_SIZES_H
#define KERNELS_COMMON_GROUP_SIZES_H

#define LESSER(a, b) ((a) < (b) ? (a) : (b))

/* The most rows or columns of C that a group of a GPU's GEMM core may take. */
#define LARGEST_TILE 512

/* In group.cl, the items that each combine a share of the group's values. */
#define GATHERERS(items) ((items) > 16 ? 16 : 1)

/* In tile_product.cl, the items that share a column. */
#define TILE_LANES(items, tile, width) LESSER(LESSER(items, (tile) / (width)), 16)

#endif
