/*
 * B = alpha A^-1 B and B = alpha A B in place, for a lower triangular A: the diagonal blocks of
 * trsv, trsm and trmm. Only stored elements take part, so an Inf never meets a padding zero.
 *
 * A group holds BLOCK rows of A and a tile of B in local memory, and takes A's columns one by one.
 * Strips run along the rows of B. Items share them in the first dimension, and rows in the second.
 */
#include "kernels/strip.cl"

#define TILE_COLS (WGS1 * WPT * VW)
#define PITCH (TILE_COLS + VW) /* the spare strip spreads a column over the memory banks */
#define TRIANGLE (BLOCK * (BLOCK + 1) / 2)

#define ITEMS (WGS1 * WGS2)
#define ITEM_X LOCAL_ID(0, WGS1)
#define ITEM_Y LOCAL_ID(1, WGS2)
#define SYNC_LOCAL() SYNC(ITEMS, CLK_LOCAL_MEM_FENCE)
#define SYNC_ALL() SYNC(ITEMS, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

struct block {
    local scalar *triangle; /* packed by rows */
    local strip *tile;
    int rows, cols; /* of the tile */
    int below;      /* diagonals stored under the main one */
    bool unit_diag;
    bool skip_zeros; /* a zero in B hides its column of A, diagonal included */
};

INLINE local scalar *triangle_at(struct block b, int i, int k)
{
    return b.triangle + i * (i + 1) / 2 + k;
}

INLINE local scalar *tile_at(struct block b, int i, int j)
{
    return (local scalar *)b.tile + i * PITCH + j;
}

INLINE local strip *strip_at(struct block b, int i, int s)
{
    return b.tile + i * (PITCH / VW) + s;
}

INLINE scalar stored_element(global const scalar *data, const struct shape *s, long i, long j)
{
    const scalar value = data[shape_index(s, i, j)];

    return s->conj ? conjugate(value) : value;
}

INLINE void load_triangle(struct block b, global const scalar *data, const struct shape *a,
                          long top)
{
    for (int k = ITEM_Y; k < b.rows; k += WGS2) {
        const int end = min(b.rows, k + b.below + 1);

        for (int i = k + b.unit_diag + ITEM_X; i < end; i += WGS1)
            *triangle_at(b, i, k) = stored_element(data, a, top + i, top + k);
    }
}

/* Copies the tile from or to B at `corner`, with the inner loop along B's shorter step. */
INLINE void move_tile(struct block b, global scalar *corner, const struct shape *s, bool load,
                      scalar alpha)
{
    const bool down = abs(s->row_step) <= abs(s->col_step);
    const int inner_count = down ? b.rows : b.cols, outer_count = down ? b.cols : b.rows;
    const long inner_step = down ? s->row_step : s->col_step;
    const long outer_step = down ? s->col_step : s->row_step;
    const int inner_pitch = down ? PITCH : 1, outer_pitch = down ? 1 : PITCH;

    for (int outer = ITEM_Y; outer < outer_count; outer += WGS2) {
        global scalar *line = corner + outer * outer_step;
        local scalar *copy = tile_at(b, 0, 0) + outer * outer_pitch;

        for (int inner = ITEM_X; inner < inner_count; inner += WGS1) {
            if (load)
                copy[inner * inner_pitch] = scaled(alpha, line[inner * inner_step]);
            else
                line[inner * inner_step] = copy[inner * inner_pitch];
        }
    }
}

INLINE void load_tile(struct block b, global scalar *corner, const struct shape *s, scalar alpha)
{
    move_tile(b, corner, s, true, alpha);

    /* The lanes past the last column are computed too, and leftovers could be slow subnormals. */
    for (int i = ITEM_Y; i < b.rows; i += WGS2) {
        for (int j = b.cols + ITEM_X; j < (b.cols + VW - 1) / VW * VW; j += WGS1)
            *tile_at(b, i, j) = 0;
    }
}

INLINE void store_tile(struct block b, global scalar *corner, const struct shape *s)
{
    move_tile(b, corner, s, false, from_real(1));
}

/* Nonzero in the lanes where this strip of a row of B takes effect. */
INLINE strip live_lanes(struct block b, strip row)
{
    return b.skip_zeros ? strip_magnitude(row) : (strip)1;
}

/*
 * Adds row k of the tile, times sign A(i, k), to each row i below it. Row k + 1 falls to the items
 * with ITEM_Y 0, which can therefore apply its diagonal before or after without a barrier.
 */
INLINE void spread_row(struct block b, int k, real sign)
{
    const int end = min(b.rows, k + b.below + 1);

    for (int s = ITEM_X; s * VW < b.cols; s += WGS1) {
        const strip source = sign * *strip_at(b, k, s);
        const strip live = live_lanes(b, source);

        for (int i = k + 1 + ITEM_Y; i < end; i += WGS2) {
            const strip old = *strip_at(b, i, s);

            *strip_at(b, i, s) = live != 0 ? old + strip_scale(*triangle_at(b, i, k), source) : old;
        }
    }
}

INLINE void apply_diagonal(struct block b, int k, bool divide)
{
    if (b.unit_diag || ITEM_Y != 0)
        return;
    for (int s = ITEM_X; s * VW < b.cols; s += WGS1) {
        const scalar diagonal = *triangle_at(b, k, k);
        const strip old = *strip_at(b, k, s);
        const strip result = divide ? strip_divide(old, diagonal) : strip_scale(diagonal, old);

        *strip_at(b, k, s) = live_lanes(b, old) != 0 ? result : old;
    }
}

/* Takes from the tile at row `top` what the rows above it, already solved in B, contribute. */
INLINE void subtract_solved(struct block b, global const scalar *a_data, const struct shape *a,
                            global const scalar *columns, const struct shape *s, long top)
{
    const int rows = top > 0 ? min(b.rows, b.below) : 0;

    for (int j = 0; j < b.cols && rows > 0; j++) {
        for (int i = ITEM_Y * WGS1 + ITEM_X; i < rows; i += ITEMS) {
            scalar value = *tile_at(b, i, j);

            for (long k = max(top + i - a->below, 0L); k < top; k++) {
                const scalar solved = columns[k * s->row_step + j * s->col_step];

                if (!b.skip_zeros || !equals_real(solved, 0))
                    value -= times(stored_element(a_data, a, top + i, k), solved);
            }
            *tile_at(b, i, j) = value;
        }
    }
}

INLINE struct block make_block(local scalar *triangle, local strip *tile, const struct shape *a,
                               const struct shape *b, long top, int skip_zeros)
{
    const struct block block = {
        .triangle = triangle,
        .tile = tile,
        .rows = min(a->rows - top, (long)BLOCK),
        .cols = min(b->cols - (long)get_group_id(0) * TILE_COLS, (long)TILE_COLS),
        .below = min(a->below, (long)BLOCK),
        .unit_diag = a->unit_diag != 0,
        .skip_zeros = skip_zeros != 0,
    };

    return block;
}

/* A may have any size, so that a narrow band takes one launch; but the blocks run in turn. */
kernel GROUP_SIZE(WGS1, WGS2) void triangle_solve(scalar alpha, int skip_zeros,
                                                  global const scalar *a_data, struct shape a,
                                                  global scalar *b_data, struct shape b)
{
    local scalar triangle[TRIANGLE];
    local strip tile[BLOCK * PITCH / VW];
    global scalar *columns = b_data + b.offset + (long)get_group_id(0) * TILE_COLS * b.col_step;

    for (long top = 0; top < a.rows; top += BLOCK) {
        const struct block block = make_block(triangle, tile, &a, &b, top, skip_zeros);

        load_tile(block, columns + top * b.row_step, &b, alpha);
        load_triangle(block, a_data, &a, top);
        SYNC_LOCAL();
        subtract_solved(block, a_data, &a, columns, &b, top);
        SYNC_LOCAL();
        for (int k = 0; k < block.rows; k++) {
            apply_diagonal(block, k, true);
            SYNC_LOCAL();
            spread_row(block, k, -1);
        }
        store_tile(block, columns + top * b.row_step, &b);
        SYNC_ALL();
    }
}

/* The solver's steps, backwards. A has at most BLOCK rows. */
kernel GROUP_SIZE(WGS1, WGS2) void triangle_multiply(scalar alpha, int skip_zeros,
                                                     global const scalar *a_data, struct shape a,
                                                     global scalar *b_data, struct shape b)
{
    local scalar triangle[TRIANGLE];
    local strip tile[BLOCK * PITCH / VW];
    global scalar *columns = b_data + b.offset + (long)get_group_id(0) * TILE_COLS * b.col_step;
    const struct block block = make_block(triangle, tile, &a, &b, 0, skip_zeros);

    load_tile(block, columns, &b, alpha);
    load_triangle(block, a_data, &a, 0);
    SYNC_LOCAL();
    for (int k = block.rows - 1; k >= 0; k--) {
        spread_row(block, k, 1);
        SYNC_LOCAL();
        apply_diagonal(block, k, false);
    }
    SYNC_LOCAL();
    store_tile(block, columns, &b);
}
