/* The Cholesky factor of a diagonal block of at most BLOCK rows, by one group, in local memory. */
#include "kernels/common/views.cl"

/* The items that share a column. */
#define LANES (WGS < 16 ? WGS : 16)

/* Column k of a lower triangle that is packed by columns, from its row 0. */
INLINE local scalar *column_of(local scalar *triangle, int k)
{
    return triangle + k * (2 * BLOCK - 1 - k) / 2;
}

/* Each element that is in the triangle, and in column `first` or a later one. */
#define FOR_EACH_IN_TRIANGLE(i, k, first, n)                                                       \
    for (int k = (first) + ITEM / LANES; k < (n); k += WGS / LANES)                                \
        for (int i = k + ITEM % LANES; i < (n); i += LANES)

/* The block begins at row `corner`. Once `info` is set, nothing more is factorised. */
kernel GROUP_SIZE(WGS, 1) void cholesky_block(VIEW(scalar, a), VIEW(int, info), int corner)
{
    local scalar l[BLOCK * (BLOCK + 1) / 2];
    const int n = a.rows;
    int failed = ELEMENT(info, 0, 0);

    FOR_EACH_IN_TRIANGLE(i, k, 0, n) {
        column_of(l, k)[i] = ELEMENT(a, i, k);
    }
    SYNC_GLOBAL();
    for (int j = 0; j < n; j++) {
        local scalar *column = column_of(l, j);
        const real square = real_part(column[j]), root = sqrt(square);

        if (!failed && !(square > 0))
            failed = corner + j + 1;
        for (int i = j + 1 + ITEM; i < n && !failed; i += WGS)
            column[i] /= root;
        SYNC_LOCAL();
        if (!failed) {
            if (ITEM == 0)
                column[j] = from_real(root);
            FOR_EACH_IN_TRIANGLE(i, k, j + 1, n) {
                column_of(l, k)[i] =
                    times_add(-column[i], conjugate(column[k]), column_of(l, k)[i]);
            }
        }
        SYNC_LOCAL();
    }
    FOR_EACH_IN_TRIANGLE(i, k, 0, n) {
        ELEMENT(a, i, k) = column_of(l, k)[i];
    }
    if (ITEM == 0)
        ELEMENT(info, 0, 0) = failed;
}
