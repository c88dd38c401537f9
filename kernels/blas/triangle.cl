/*
 * B = alpha A^-1 B and B = alpha A B in place, for a lower triangular A: the diagonal blocks of
 * trsv, trsm and trmm. Only stored elements take part, so an Inf never meets a padding zero.
 * Every one of them does, even a zero.
 */
#include "kernels/common/strip.cl"

#define ITEMS (WGS1 * WGS2)
#define ITEM_X LOCAL_ID(0, WGS1)
#define ITEM_Y LOCAL_ID(1, WGS2)
#define ITEM (ITEM_Y * WGS1 + ITEM_X)
#define SYNC_LOCAL() SYNC(ITEMS, CLK_LOCAL_MEM_FENCE)

#define TRIANGLE_ARGUMENTS                                                                         \
    scalar alpha, global scalar *a_data, struct shape a, global scalar *b_data, struct shape b

/*
 * Matrices, in full storage and of at most BLOCK rows.
 *
 * A group holds A in local memory, and takes its share of the tiles of B's columns in turn. Both
 * are cut into panels of ROWS rows. An item keeps one strip of each row of a panel in registers:
 * items share the strips in the first dimension, and the panels in the second.
 */

#define TILE_COLS (WGS1 * VW)
#define ROUND (WGS2 * ROWS) /* the rows that are in registers at once */

/* The spare elements spread a column over the memory banks. */
#define TILE_PITCH (TILE_COLS + (VW > 2 ? VW : 2))
#define PANEL_PITCH(top) ((top) + ROWS + 2)
#define PANEL_START(top) ((top) * (((top) + ROWS) / 2 + 2))

/* Part of a matrix in global memory, in coordinates that are small enough for 32 bits. */
struct window {
    global scalar *corner;
    long row_step, col_step;
    int rows, cols;
    int above; /* (i, j) is stored if j - i <= above */
    bool conj;
};

struct block {
    local scalar *triangle;
    local strip *tile;
    bool unit_diag;
};

INLINE struct window window_at(global scalar *data, const struct shape *s, long left, int cols,
                               int above)
{
    const struct window w = {
        .corner = data + s->offset + left * s->col_step,
        .row_step = s->row_step,
        .col_step = s->col_step,
        .rows = s->rows,
        .cols = min(s->cols - left, (long)cols),
        .above = above,
        .conj = s->conj != 0,
    };

    return w;
}

/* This item's nth of the ROWS x WGS1 elements from (top, left). Items run along memory. */
INLINE int2 share_of(struct window w, int top, int left, int n)
{
    const uint e = n * WGS1 + ITEM_X;

    if (WGS1 > 1 && abs(w.row_step) < abs(w.col_step))
        return (int2)(top + e % ROWS, left + e / ROWS);
    return (int2)(top + n, left + ITEM_X);
}

INLINE bool window_has(struct window w, int2 at)
{
    return (at.x < w.rows) & (at.y < w.cols) & (at.y - at.x <= w.above);
}

INLINE global scalar *window_element(struct window w, int2 at)
{
    return w.corner + at.x * w.row_step + at.y * w.col_step;
}

/* Copies `width` columns of the panel at row `top`, with zeros for what is not stored. */
INLINE void load_panel(local scalar *panel, int pitch, struct window w, int top, int width)
{
    for (int left = 0; left < width; left += WGS1) {
        REGISTERS scalar values[ROWS];

#pragma unroll
        for (int n = 0; n < ROWS; n++) {
            const int2 at = share_of(w, top, left, n);

            values[n] = window_has(w, at) ? *window_element(w, at) : from_real(0);
        }
#pragma unroll
        for (int n = 0; n < ROWS; n++) {
            const int2 at = share_of(w, top, left, n);

            if (at.y < width)
                panel[(at.x - top) * pitch + at.y] = w.conj ? conjugate(values[n]) : values[n];
        }
    }
}

INLINE void load_triangle(struct block b, global scalar *data, const struct shape *a)
{
    const struct window w = window_at(data, a, 0, BLOCK, b.unit_diag ? -1 : 0);

    for (int top = ITEM_Y * ROWS; top < w.rows; top += ROUND)
        load_panel(b.triangle + PANEL_START(top), PANEL_PITCH(top), w, top, top + ROWS);
}

INLINE void load_tile(struct block b, struct window w)
{
    for (int top = ITEM_Y * ROWS; top < w.rows; top += ROUND)
        load_panel((local scalar *)b.tile + top * TILE_PITCH, TILE_PITCH, w, top, TILE_COLS);
}

/* Each item stores the elements that it loads, so the next tile can follow without a barrier. */
INLINE void store_tile(struct block b, struct window w)
{
    for (int top = ITEM_Y * ROWS; top < w.rows; top += ROUND) {
        for (int left = 0; left < w.cols; left += WGS1) {
#pragma unroll
            for (int n = 0; n < ROWS; n++) {
                const int2 at = share_of(w, top, left, n);

                if (window_has(w, at))
                    *window_element(w, at) = ((local scalar *)b.tile)[at.x * TILE_PITCH + at.y];
            }
        }
    }
}

/* A(top + r, k) */
INLINE scalar coefficient(struct block b, int top, int r, int k)
{
    return b.triangle[PANEL_START(top) + r * PANEL_PITCH(top) + k];
}

/* This item's strip of row i of the tile. */
INLINE local strip *own_strip(struct block b, int i)
{
    return b.tile + i * (TILE_PITCH / VW) + ITEM_X;
}

/* As scaled(). */
INLINE strip strip_scaled(scalar factor, strip a)
{
    return equals_real(factor, 1) ? a : strip_scale(factor, a);
}

INLINE void read_rows(struct block b, int top, scalar factor, REGISTERS strip rows[ROWS])
{
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        rows[r] = strip_scaled(factor, *own_strip(b, top + r));
}

INLINE void write_rows(struct block b, int top, scalar factor, REGISTERS const strip rows[ROWS])
{
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        *own_strip(b, top + r) = strip_scaled(factor, rows[r]);
}

/* Adds A(top + r, k) times `source` to each of the panel's rows from r = `first` on. */
INLINE void spread(struct block b, int top, int first, int k, strip source,
                   REGISTERS strip rows[ROWS])
{
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        if (r >= first)
            rows[r] = strip_scale_add(coefficient(b, top, r, k), source, rows[r]);
    }
}

/* Adds to the panel at `top`, or takes from it, what the earlier one at `from` contributes. */
INLINE void add_panel(struct block b, int top, int from, real sign, REGISTERS strip rows[ROWS])
{
#pragma unroll
    for (int k = 0; k < ROWS; k++)
        spread(b, top, 0, from + k, sign * *own_strip(b, from + k), rows);
}

INLINE void solve_panel(struct block b, int top, REGISTERS strip rows[ROWS])
{
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        if (!b.unit_diag)
            rows[r] = strip_divide(rows[r], coefficient(b, top, r, top + r));
        spread(b, top, r + 1, top + r, -rows[r], rows);
    }
}

INLINE void multiply_panel(struct block b, int top, REGISTERS strip rows[ROWS])
{
#pragma unroll
    for (int r = ROWS - 1; r >= 0; r--) {
        spread(b, top, r + 1, top + r, rows[r], rows);
        if (!b.unit_diag)
            rows[r] = strip_scale(coefficient(b, top, r, top + r), rows[r]);
    }
}

/* Each panel takes in those above it as they are solved, and is then solved in its turn. */
INLINE void solve_tile(struct block b, int height, scalar alpha)
{
    for (int start = 0; start < height; start += ROUND) {
        const int top = start + ITEM_Y * ROWS;
        REGISTERS strip rows[ROWS];

        if (top < height)
            read_rows(b, top, alpha, rows);
        for (int from = 0; from < min(start + ROUND, height); from += ROWS) {
            if (from == top) {
                solve_panel(b, top, rows);
                write_rows(b, top, from_real(1), rows);
            }
            SYNC_LOCAL();
            if (from < top && top < height)
                add_panel(b, top, from, -1, rows);
        }
    }
}

/* Works upwards, so that the rows which are still needed are not yet overwritten. */
INLINE void multiply_tile(struct block b, int height, scalar alpha)
{
    for (int start = (height - 1) / ROUND * ROUND; start >= 0; start -= ROUND) {
        const int top = start + ITEM_Y * ROWS;
        REGISTERS strip rows[ROWS];

        if (top < height) {
            read_rows(b, top, from_real(1), rows);
            multiply_panel(b, top, rows);
            for (int from = 0; from < top; from += ROWS)
                add_panel(b, top, from, 1, rows);
        }
        SYNC_LOCAL();
        if (top < height)
            write_rows(b, top, alpha, rows);
    }
}

/* Each group takes `share` columns of B, which is a multiple of TILE_COLS. */
INLINE void sweep_tiles(bool solve, local scalar *triangle, local strip *tile, TRIANGLE_ARGUMENTS,
                        long share)
{
    const struct block block = { triangle, tile, a.unit_diag != 0 };
    const long first = (long)GROUP_ID(0) * share;

    load_triangle(block, a_data, &a);
    for (long left = first; left < min(first + share, b.cols); left += TILE_COLS) {
        const struct window w = window_at(b_data, &b, left, TILE_COLS, TILE_COLS);

        load_tile(block, w);
        SYNC_LOCAL();
        if (solve)
            solve_tile(block, w.rows, alpha);
        else
            multiply_tile(block, w.rows, alpha);
        SYNC_LOCAL();
        store_tile(block, w);
    }
}

kernel GROUP_SIZE(WGS1, WGS2) void triangle_solve_matrix(TRIANGLE_ARGUMENTS, long share)
{
    local scalar triangle[PANEL_START(BLOCK)] __attribute__((aligned(16)));
    local strip tile[BLOCK * TILE_PITCH / VW];

    sweep_tiles(true, triangle, tile, alpha, a_data, a, b_data, b, share);
}

/* The grid's second dimension counts diagonal blocks. */
kernel GROUP_SIZE(WGS1, WGS2) void triangle_multiply(TRIANGLE_ARGUMENTS, long share)
{
    local scalar triangle[PANEL_START(BLOCK)] __attribute__((aligned(16)));
    local strip tile[BLOCK * TILE_PITCH / VW];

    sweep_tiles(false, triangle, tile, alpha, a_data + GROUP_ID(1) * a.item_step, a,
                b_data + GROUP_ID(1) * b.item_step, b, share);
}

/*
 * A vector, with A in any storage and of any size, so that a narrow band takes one launch.
 *
 * One group takes BLOCK rows at a time, and its items share the rows.
 */

struct system {
    global const scalar *a;
    struct shape shape;
    struct run x;
};

INLINE scalar stored_element(const struct system *s, long i, long j)
{
    const scalar value = s->a[shape_index(&s->shape, i, j)];

    return s->shape.conj ? conjugate(value) : value;
}

INLINE scalar quotient(scalar a, scalar b)
{
    union lanes lanes = { (strip)0 };

    lanes.lane[0] = a;
    lanes.whole = strip_divide(lanes.whole, b);
    return lanes.lane[0];
}

/* Column k of a triangle that is packed by columns, from its row 0. */
INLINE local scalar *packed_column(local scalar *triangle, int k)
{
    return triangle + k * (2 * BLOCK - 1 - k) / 2;
}

/* Element i of the right-hand side, less what the rows above `top`, already solved, contribute. */
INLINE scalar remainder_of(const struct system *s, scalar alpha, long i, long top)
{
    scalar value = scaled(alpha, *run_at(s->x, i));

    for (long k = max(i - s->shape.below, 0L); k < top; k++)
        value -= times(stored_element(s, i, k), *run_at(s->x, k));
    return value;
}

kernel GROUP_SIZE(WGS1, WGS2) void triangle_solve_vector(TRIANGLE_ARGUMENTS)
{
    local scalar triangle[BLOCK * (BLOCK + 1) / 2], x[BLOCK];
    const struct run vector = vector_run(b_data, &b);
    const struct system s = { a_data, a, vector };
    const int below = min(a.below, (long)BLOCK);

    for (long top = 0; top < a.rows; top += BLOCK) {
        const int rows = min(a.rows - top, (long)BLOCK);

        for (int k = ITEM_Y; k < rows; k += WGS2) {
            for (int i = k + (int)a.unit_diag + ITEM_X; i < min(rows, k + below + 1); i += WGS1)
                packed_column(triangle, k)[i] = stored_element(&s, top + i, top + k);
        }
        for (int i = ITEM; i < rows; i += ITEMS)
            x[i] = remainder_of(&s, alpha, top + i, top);
        SYNC_LOCAL();

        /* Item 0 updates row k + 1, and can therefore divide it without a barrier. */
        for (int k = 0; k < rows; k++) {
            local const scalar *column = packed_column(triangle, k);

            if (ITEM == 0 && !a.unit_diag)
                x[k] = quotient(x[k], column[k]);
            SYNC_LOCAL();

            const scalar solved = x[k];
            const int end = min(rows, k + below + 1);

            for (int i = k + 1 + ITEM; i < end; i += ITEMS)
                x[i] -= times(column[i], solved);
        }
        for (int i = ITEM; i < rows; i += ITEMS)
            *run_at(s.x, top + i) = x[i];
        SYNC(ITEMS, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}
