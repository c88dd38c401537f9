/*
 * The products of a vector x with one square tile of a matrix A whose columns are contiguous: A x,
 * A' x, or both from one reading. A work-group takes a tile. Its items form teams of LANES, and
 * each team loads WPT of the tile's columns at a time.
 *
 * The results are partial sums, with a column for each tile in the direction of summing. So every
 * element of the product has as many as there are tiles along a side of A.
 */
#ifndef KERNELS_TILE_PRODUCT_CL
#define KERNELS_TILE_PRODUCT_CL

#include "kernels/common/group_sizes.h"
#include "kernels/common/views.cl"

#define LANES TILE_LANES(WGS, TILE, VW)
#define TILE_TEAMS (WGS / LANES)
#define ITEM_STRIPS (TILE / VW / LANES)

/* Of each column. A GPU needs many loads in flight, and a CPU has few registers. */
#define STRIPS_AT_ONCE (IS_CPU ? 1 : ITEM_STRIPS)

/* For a Hermitian matrix, the name of the stored triangle stands for A x. */
enum product_kind { A_TIMES_X, ADJOINT_TIMES_X, LOWER_TRIANGLE, UPPER_TRIANGLE };

struct tile_product {
    global const scalar *data;
    long offset, pitch, n; /* of A, which is square */
    struct run x;
    global scalar *sums;
    long sums_pitch;
    bool conjugates_sums;
    int down, across; /* the tile's place */
};

/* What each item has added up. The odd pitch spreads a team's stores over the banks. */
struct tile_sums {
    scalar of_rows[TILE_TEAMS][TILE], of_columns[LANES][TILE + 1];
};

INLINE bool is_triangle(enum product_kind kind)
{
    return kind == LOWER_TRIANGLE || kind == UPPER_TRIANGLE;
}

/* In a triangle, the tiles are numbered down a long column and then a short one, and so on. */
INLINE void choose_tile(struct tile_product *p, enum product_kind kind, uint number)
{
    const uint side = (p->n + TILE - 1) / TILE, height = side + is_triangle(kind);
    int down = number % height, across = number / height;

    if (is_triangle(kind)) {
        const bool is_long = down < side - across;

        down = is_long ? across + down : down - 1;
        across = is_long ? across : side - 1 - across;
    }
    p->down = kind == UPPER_TRIANGLE ? across : down;
    p->across = kind == UPPER_TRIANGLE ? down : across;
}

/* Column j, without the diagonal if A is a triangle. */
INLINE struct run column_of(const struct tile_product *p, enum product_kind kind, long j)
{
    const struct run column = { (global scalar *)p->data,
                                p->offset + j * p->pitch,
                                1,
                                kind == LOWER_TRIANGLE ? j + 1 : 0,
                                j >= p->n                ? 0
                                : kind == UPPER_TRIANGLE ? j
                                                         : p->n,
                                false };

    return column;
}

INLINE scalar element_or_zero(struct run run, long i)
{
    return run_has(run, i) ? read_element(run, i) : from_real(0);
}

/* As read_strip. On a GPU it does not branch, as each load would then wait for the one before. */
INLINE strip gather_strip(struct run run, long i)
{
    union lanes lanes;

    if (IS_CPU && !run.conj && is_whole_strip(run, i))
        return FETCH_STRIP(run_at(run, i));
    if (IS_CPU && (i + VW <= run.begin || i >= run.end))
        return 0;
    GPU_UNROLL
    for (int l = 0; l < VW; l++)
        lanes.lane[l] = element_or_zero(run, i + l);
    return lanes.whole;
}

/* Clears the lanes in which the column has no element, as an Inf there would turn into a NaN. */
INLINE strip where_stored(struct run column, long i, strip x)
{
    union lanes lanes = { x };

    if (IS_CPU && is_whole_strip(column, i))
        return x;
    if (IS_CPU && (i + VW <= column.begin || i >= column.end))
        return 0;
    GPU_UNROLL
    for (int l = 0; l < VW; l++)
        lanes.lane[l] = run_has(column, i + l) ? lanes.lane[l] : from_real(0);
    return lanes.whole;
}

/* A whole tile has all its elements, in strips that can each be loaded with one instruction. */
INLINE void add_up_items(const struct tile_product *p, enum product_kind kind, bool is_whole,
                         local struct tile_sums *into)
{
    const int lane = ITEM % LANES, team = ITEM / LANES;
    const long top = (long)p->down * TILE + lane * VW, left = (long)p->across * TILE;
    const bool masks = !is_whole && is_triangle(kind);
    GPU_REGISTERS strip x_down[ITEM_STRIPS], row_sums[ITEM_STRIPS];

    GPU_UNROLL
    for (int s = 0; s < ITEM_STRIPS; s++) {
        x_down[s] = kind == A_TIMES_X ? (strip)0 : gather_strip(p->x, top + s * LANES * VW);
        row_sums[s] = 0;
    }
    for (int first = team * WPT; first < TILE; first += TILE_TEAMS * WPT) {
        REGISTERS strip x_across[WPT], column_sums[WPT];

#pragma unroll
        for (int w = 0; w < WPT; w++) {
            x_across[w] = strip_of(element_or_zero(p->x, left + first + w));
            column_sums[w] = 0;
        }
        GPU_UNROLL
        for (int done = 0; done < ITEM_STRIPS; done += STRIPS_AT_ONCE) {
            REGISTERS strip loaded[STRIPS_AT_ONCE * WPT];

#pragma unroll
            for (int t = 0; t < STRIPS_AT_ONCE * WPT; t++) {
                const struct run column = column_of(p, kind, left + first + t % WPT);
                const long i = top + (done + t / WPT) * LANES * VW;

                loaded[t] = is_whole ? FETCH_STRIP(run_at(column, i)) : gather_strip(column, i);
                PREFETCH(run_at(column, i) + WPT * p->pitch);
            }
#pragma unroll
            for (int t = 0; t < STRIPS_AT_ONCE * WPT; t++) {
                const int s = done + t / WPT, w = t % WPT;
                const struct run column = column_of(p, kind, left + first + w);
                const long i = top + s * LANES * VW;

                row_sums[s] = strip_times_add(
                    loaded[t], masks ? where_stored(column, i, x_across[w]) : x_across[w],
                    row_sums[s]);
                column_sums[w] = strip_times_add(
                    strip_conjugate(loaded[t]),
                    masks ? where_stored(column, i, x_down[s]) : x_down[s], column_sums[w]);
            }
        }
#pragma unroll
        for (int w = 0; w < WPT; w++) {
            if (kind != A_TIMES_X)
                into->of_columns[lane][first + w] = strip_sum(column_sums[w]);
        }
    }
    if (kind == ADJOINT_TIMES_X)
        return;
    GPU_UNROLL
    for (int s = 0; s < ITEM_STRIPS; s++) {
        const union lanes lanes = { row_sums[s] };

        GPU_UNROLL
        for (int l = 0; l < VW; l++)
            into->of_rows[team][(s * LANES + lane) * VW + l] = lanes.lane[l];
    }
}

INLINE void store_sum(const struct tile_product *p, long i, int tile, scalar sum)
{
    if (i < p->n)
        p->sums[i + tile * p->sums_pitch] = p->conjugates_sums ? conjugate(sum) : sum;
}

/* Every item must call this. For a triangle, it returns the item's share of x' A x. */
INLINE real multiply_tile(const struct tile_product *p, enum product_kind kind,
                          local struct tile_sums *sums)
{
    const bool has_diagonal = is_triangle(kind) && p->down == p->across;
    real form = 0;

    if (!has_diagonal && (max(p->down, p->across) + 1L) * TILE <= p->n &&
        can_move_whole(p->offset | p->pitch))
        add_up_items(p, kind, true, sums);
    else
        add_up_items(p, kind, false, sums);
    SYNC_LOCAL();

    for (int t = ITEM; t < TILE; t += WGS) {
        const long i = (long)p->down * TILE + t, j = (long)p->across * TILE + t;
        const scalar x = element_or_zero(p->x, i);
        scalar of_row = from_real(0), of_column = from_real(0);

#pragma unroll 16
        for (int team = 0; team < (kind == ADJOINT_TIMES_X ? 0 : TILE_TEAMS); team++)
            of_row += sums->of_rows[team][t];
#pragma unroll 16
        for (int lane = 0; lane < (kind == A_TIMES_X ? 0 : LANES); lane++)
            of_column += sums->of_columns[lane][t];
        if (has_diagonal && i < p->n)
            of_row += of_column + real_part(p->data[p->offset + i + i * p->pitch]) * x;

        if (kind != ADJOINT_TIMES_X)
            store_sum(p, i, p->across, of_row);
        if (kind != A_TIMES_X && !has_diagonal)
            store_sum(p, j, p->down, of_column);
        form += (has_diagonal ? 1 : 2) * real_part(times(conjugate(x), of_row));
    }
    return form;
}

#endif
