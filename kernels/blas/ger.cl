/*
 * A += alpha u v^T over A's stored diagonals, for full or packed storage with contiguous columns.
 * With `two_sided`, the mirror image of that term is added too.
 */
#include "kernels/common/strip.cl"

#define TILE_ROWS (WGS1 * WPT * VW)
#define TILE_COLS (WGS2 * WPT)

struct update {
    scalar alpha;
    struct run u, v;
    bool two_sided, hermitian;
};

/* Updates every WGS1th strip of column j, from row `top` to row `bottom`. */
INLINE void update_column(struct update up, struct run column, long j, long top, long bottom)
{
    const scalar vj = read_element(up.v, j);
    const scalar uj = up.two_sided ? read_element(up.u, j) : from_real(0);
    const scalar u_factor = times(up.alpha, vj), v_factor = times(up.alpha, uj);

    /* As in the reference, zeros leave the column alone, whatever the other vector holds. */
    const bool skip = equals_real(vj, 0) && equals_real(uj, 0);

    for (long i = top; i < min(bottom, column.end); i += WGS1 * VW) {
        if (!skip && i + VW > column.begin) {
            strip sum = read_strip(column, i) + strip_scale(u_factor, read_strip(up.u, i));

            if (up.two_sided) {
                const strip mirrored = strip_scale(v_factor, read_strip(up.v, i));

                sum += up.hermitian ? strip_conjugate(mirrored) : mirrored;
            }
            write_strip(column, i, sum);
        }
        if (up.hermitian && i <= j && j < i + VW)
            STORE(run_at(column, j), from_real(real_part(read_element(column, j))));
    }
}

/* Groups are numbered down the columns of tiles, since only the first dimension may be huge. */
kernel GROUP_SIZE(WGS1, WGS2) void ger(scalar alpha, int two_sided, global datum *u_data,
                                       struct shape u, global datum *v_data, struct shape v,
                                       global datum *a_data, struct shape a)
{
    const struct update up = { alpha, vector_run(u_data, &u), vector_run(v_data, &v),
                               two_sided != 0, IS_COMPLEX && a.mirror == MIRROR_HERMITIAN };
    const uint tiles_down = (a.rows + TILE_ROWS - 1) / TILE_ROWS;
    const long top = (long)((uint)GROUP_ID(0) % tiles_down) * TILE_ROWS;
    const long left = (long)((uint)GROUP_ID(0) / tiles_down) * TILE_COLS;

    for (long j = left + LOCAL_ID(1, WGS2); j < min(left + TILE_COLS, a.cols); j += WGS2) {
        const struct run column = { a_data,      shape_index(&a, 0, j),        1,
                                    j - a.above, min(j + a.below + 1, a.rows), false };

        update_column(up, column, j, top + LOCAL_ID(0, WGS1) * VW, top + TILE_ROWS);
    }
}
