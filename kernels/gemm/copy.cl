/*
 * The element-wise steps before and after a GEMM core. A group of DIMX x DIMY items covers a block
 * of the result, each item WPTX x WPTY elements of it. Each matrix of a batch has `blocks` groups.
 */
#include "kernels/common/group_sizes.h"
#include "kernels/gemm/gemm_common.cl"

#define BLOCK_ROWS (DIMX * WPTX)
#define BLOCK_COLS (DIMY * WPTY)

/* This item's first row and column. */
INLINE long2 item_origin(const struct shape *result, uint blocks)
{
    const uint down = (result->rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    const uint group = (uint)GROUP_ID(0) % blocks;

    return (long2)((long)(group % down) * BLOCK_ROWS + get_local_id(0),
                   (long)(group / down) * BLOCK_COLS + get_local_id(1));
}

/* The value that (i, j) stands for, whether or not it is stored. */
INLINE scalar value_at(global const datum *data, const struct shape *s, long i, long j)
{
    const bool stored = shape_stores(s, i, j), hermitian = s->mirror == MIRROR_HERMITIAN;

    if (i == j && s->unit_diag)
        return from_real(1);
    if (!stored && s->mirror == MIRROR_NONE)
        return from_real(0);

    const scalar x = FETCH(data + shape_index(s, stored ? i : j, stored ? j : i));

    if (i == j && hermitian)
        return from_real(real_part(x));
    return (s->conj != 0) != (hermitian && !stored) ? conjugate(x) : x;
}

/* A kernel that writes out alpha times any matrix as a dense, column-major one of some type. */
#define COPY_KERNEL(name, type, store)                                                             \
    kernel GROUP_SIZE(DIMX, DIMY) void name(scalar alpha, global const datum *from,                \
                                            struct shape from_batch, global type *to,              \
                                            struct shape to_batch, TABLE, uint blocks)             \
    {                                                                                              \
        struct shape from_shape = from_batch, to_shape = to_batch;                                 \
        const long2 origin = item_origin(&to_shape, blocks);                                       \
                                                                                                   \
        select_item(&from_shape, table, item_number(blocks));                                      \
        select_item(&to_shape, table, item_number(blocks));                                        \
        for (int y = 0; y < WPTY; y++)                                                             \
            for (int x = 0; x < WPTX; x++) {                                                       \
                const long i = origin.x + x * DIMX, j = origin.y + y * DIMY;                       \
                                                                                                   \
                if (i < to_shape.rows && j < to_shape.cols)                                        \
                    store(to + to_shape.offset + i + j * to_shape.col_step,                        \
                          scaled(alpha, value_at(from, &from_shape, i, j)));                       \
            }                                                                                      \
    }

COPY_KERNEL(copy, datum, STORE)

#if IS_HALF
#define STORE_FLOAT(p, value) (*(p) = (value))
COPY_KERNEL(widen, float, STORE_FLOAT)
#endif

/* C = alpha (the sum of the slices, which lie side by side) + beta C, at any strides. */
kernel GROUP_SIZE(DIMX, DIMY) void add_slices(scalar alpha, global const scalar *slices,
                                              struct shape slices_batch, int count, scalar beta,
                                              global datum *c, struct shape c_batch, TABLE,
                                              uint blocks)
{
    struct shape slices_shape = slices_batch, c_shape = c_batch;
    const long2 origin = item_origin(&c_shape, blocks);
    const uint item = item_number(blocks);

    if (item_skips_inputs(&c_shape, table, item))
        count = 0;
    select_item(&slices_shape, table, item);
    select_item(&c_shape, table, item);
    select_scalars(&c_shape, table, item, &alpha, &beta);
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
            tile_update(&element, 0, 0, count ? alpha : from_real(0), sum, beta);
        }
}

#if !IS_HALF && !IS_CPU

#if IS_COMPLEX
#define IN_ALL_PARTS(test) all(test)
#else
#define IN_ALL_PARTS(test) (test)
#endif
#define is_finite(x) IN_ALL_PARTS(isfinite(x))
#define has_nan(x) (!IN_ALL_PARTS((x) == (x)))
#define is_all_nan(x) IN_ALL_PARTS(isnan(x))

/* Whether a zero outside A's triangle, or a 1 on its diagonal, can have met an Inf or a NaN. */
INLINE bool meets_non_finite(global const scalar *column, const struct shape *b, long i, bool lower)
{
    const long end = min(i + (lower ? LARGEST_TILE : 1), b->rows);

    for (long k = lower ? i : max(i - LARGEST_TILE, 0L); k < end; k++)
        if (!is_finite(column[k * b->row_step]))
            return true;
    return false;
}

/*
 * Follows a core that has set C = alpha A B for a triangular A, and has also multiplied the zeros
 * in the tiles on its diagonal. It computes again the elements in which that can have made a NaN.
 *
 * A group takes DIMY columns, and the grid's second dimension counts the items of a batch.
 */
kernel GROUP_SIZE(DIMX, DIMY) void correct_product(scalar alpha, global const scalar *a_data,
                                                   struct shape a, global const scalar *b_data,
                                                   struct shape b, global scalar *c_data,
                                                   struct shape c)
{
    const long j = (long)GROUP_ID(0) * DIMY + get_local_id(1), item = GROUP_ID(1);
    const bool lower = a.above == 0;
    global const scalar *triangle = a_data + item * a.item_step;
    global const scalar *column = b_data + item * b.item_step + shape_index(&b, 0, j);
    global scalar *result = c_data + item * c.item_step + shape_index(&c, 0, j);

    /* The longest row of A takes in the whole column of B. */
    const bool is_suspect = j < c.cols && !is_finite(result[lower ? (c.rows - 1) * c.row_step : 0]);

    barrier(CLK_GLOBAL_MEM_FENCE);
    for (long i = get_local_id(0); is_suspect && i < c.rows; i += DIMX) {
        scalar sum = from_real(0);

        if (!has_nan(result[i * c.row_step]) || !meets_non_finite(column, &b, i, lower))
            continue;
        for (long k = i; k >= 0 && k < b.rows && !is_all_nan(sum); k += lower ? -1 : 1) {
            const scalar x = column[k * b.row_step];

            sum = k == i && a.unit_diag ? x : times_add(value_at(triangle, &a, i, k), x, sum);
        }
        result[i * c.row_step] = scaled(alpha, sum);
    }
}

#endif
