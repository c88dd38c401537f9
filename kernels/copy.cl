/*
 * The element-wise steps before and after a GEMM core. A group of DIMX x DIMY items covers a block
 * of the result, each item WPTX x WPTY elements of it.
 */
#include "kernels/gemm_common.cl"

#define BLOCK_ROWS (DIMX * WPTX)
#define BLOCK_COLS (DIMY * WPTY)

/* This item's first row and column. */
INLINE long2 item_origin(const struct shape *result)
{
    const long down = (result->rows + BLOCK_ROWS - 1) / BLOCK_ROWS, group = get_group_id(0);

    return (long2)(group % down * BLOCK_ROWS + get_local_id(0),
                   group / down * BLOCK_COLS + get_local_id(1));
}

/* The value that (i, j) stands for, whether or not it is stored. */
INLINE scalar value_at(global const scalar *data, const struct shape *s, long i, long j)
{
    const bool stored = shape_stores(s, i, j), hermitian = s->mirror == MIRROR_HERMITIAN;

    if (i == j && s->unit_diag)
        return from_real(1);
    if (!stored && s->mirror == MIRROR_NONE)
        return from_real(0);

    const scalar x = data[shape_index(s, stored ? i : j, stored ? j : i)];

    if (i == j && hermitian)
        return from_real(real_part(x));
    return (s->conj != 0) != (hermitian && !stored) ? conjugate(x) : x;
}

/* Writes out any matrix as a dense, column-major one. */
kernel GROUP_SIZE(DIMX, DIMY) void copy(global const scalar *restrict from, struct shape from_shape,
                                        global scalar *restrict to, struct shape to_shape)
{
    const long2 origin = item_origin(&to_shape);

    for (int y = 0; y < WPTY; y++)
        for (int x = 0; x < WPTX; x++) {
            const long i = origin.x + x * DIMX, j = origin.y + y * DIMY;

            if (i < to_shape.rows && j < to_shape.cols)
                to[to_shape.offset + i + j * to_shape.col_step] = value_at(from, &from_shape, i, j);
        }
}

/* C = alpha (the sum of the slices, which lie side by side) + beta C, at any strides. */
kernel GROUP_SIZE(DIMX, DIMY) void add_slices(scalar alpha, global const scalar *slices,
                                              struct shape slices_shape, int count, scalar beta,
                                              global scalar *c, struct shape c_shape)
{
    const long2 origin = item_origin(&c_shape);

    for (int y = 0; y < WPTY; y++)
        for (int x = 0; x < WPTX; x++) {
            const long i = origin.x + x * DIMX, j = origin.y + y * DIMY;
            const struct tile element = tile_at(c, &c_shape, i, j, 1, 1);
            scalar sum = from_real(0);

            if (!tile_has(&element, 0, 0))
                continue;
#if !IS_CPU
#pragma unroll 16 /* so that the loads do not wait for each other */
#endif
            for (int s = 0; s < count; s++)
                sum += slices[slices_shape.offset + i +
                              (j + s * c_shape.cols) * slices_shape.col_step];
            tile_update(&element, 0, 0, alpha, sum, beta);
        }
}
