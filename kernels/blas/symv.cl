/* A Hermitian matrix in full storage times a vector, from one reading of the stored triangle. */
#define UNIFORM_ROUNDING
#include "kernels/common/tile_product.cl"

/* A's columns are contiguous. gemv_merge adds up the columns of `sums`. */
kernel GROUP_SIZE(WGS, 1) void symv_tiles(VIEW(const scalar, a), VIEW(scalar, x),
                                          VIEW(scalar, sums))
{
    local struct tile_sums scratch;
    const enum product_kind kind = a.above == 0 ? LOWER_TRIANGLE : UPPER_TRIANGLE;
    struct tile_product p = { a_data,
                              a.offset,
                              a.col_step,
                              a.rows,
                              vector_run(x_data, &x),
                              sums_data + sums.offset,
                              sums.col_step,
                              a.conj != 0 };

    /* conj(A) x = conj(A conj(x)) */
    p.x.conj = IS_COMPLEX && x.conj != a.conj;
    choose_tile(&p, kind, GROUP_ID(0));
    multiply_tile(&p, kind, &scratch);
}
