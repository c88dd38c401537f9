/* LU with partial pivoting of a panel, and the row interchanges. Pivots count from 1. */
#include "kernels/lapack/panel.cl"

/* A row that might become the pivot. A group posts its best one, and its place in the span. */
struct candidate {
    real size;
    int row;
};

INLINE struct candidate no_candidate(void)
{
    const struct candidate none = { -2, 0 };

    return none;
}

/* As in the reference's i?amax, a NaN wins if it comes first, and loses otherwise. */
INLINE struct candidate candidate_of(scalar value, int row, int col)
{
    const real size = fabs(real_part(value)) + fabs(imaginary_part(value));
    const struct candidate c = { !isnan(size) ? size : row == col ? INFINITY : -1, row };

    return c;
}

INLINE struct candidate better(struct candidate a, struct candidate b)
{
    return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
}

INLINE int best_in_group(local struct candidate *all, struct candidate own)
{
    all[ITEM] = own;
    SYNC_LOCAL();
    for (int width = WGS / 2; width > 0; width /= 2) {
        if (ITEM < width)
            all[ITEM] = better(all[ITEM], all[ITEM + width]);
        SYNC_LOCAL();
    }
    own = all[0];
    SYNC_LOCAL();
    return own.row;
}

/* Returns the best of the rows that were posted for column j and that this item looks at. */
INLINE struct candidate receive_candidates(const struct panel *p, struct waiter *w, int j,
                                           local scalar *diagonal_row)
{
    struct candidate best;

    do {
        best = no_candidate();
        peek_row(p, w, j, p->groups, diagonal_row);
        for (int g = ITEM; g < p->groups; g += WGS) {
            const scalar value = peek(w, post_of(p, j, g) + j);
            const int place = convert_int_sat(peek_number(p, w, j, g));

            best = better(best, candidate_of(value, g * p->span + place, j));
        }
    } while (must_retry(w));
    return best;
}

/* Both rows come from the posts, since they may belong to different groups. */
INLINE void interchange(const struct panel *p, struct waiter *w, int j, int pivot,
                        local const scalar *diagonal_row, local scalar *pivot_row)
{
    const int owner = pivot / p->span;

    for (int k = ITEM; k < p->cols; k += WGS) {
        do {
            pivot_row[k] = peek(w, post_of(p, j, owner) + k);
        } while (must_retry(w));
        if (p->group == owner)
            *at(p, pivot, k) = diagonal_row[k];
        if (p->group == 0)
            *at(p, j, k) = pivot_row[k];
    }
}

/* Eliminates column j, unless that is -1. Returns this item's candidate for the next column. */
INLINE struct candidate eliminate(const struct panel *p, int j, local const scalar *pivot_row)
{
    struct candidate best = no_candidate();

    for (long i = (long)max(p->top, j + 1) + ITEM; i < p->bottom; i += WGS) {
        if (j >= 0) {
            const scalar pivot = pivot_row[j], below = *at(p, i, j);

            update_row(p, i, j, equals_real(pivot, 0) ? below : strip_divide(below, pivot),
                       pivot_row);
        }
        if (j + 1 < p->cols)
            best = better(best, candidate_of(*at(p, i, j + 1), i, j + 1));
    }
    return best;
}

/* The panel begins at row and column `corner` of the matrix. */
kernel GROUP_SIZE(WGS, 1) void lu_panel(PANEL_ARGUMENTS, VIEW(int, pivots), VIEW(int, info),
                                        int corner)
{
    local struct candidate candidates[WGS];
    local scalar tile[TILE_SIZE], diagonal_row[PANEL], pivot_row[PANEL];
    local int outcome;
    struct panel p = panel_begin(a_data, a, posts_data + posts.offset, tile, span);
    struct waiter w = new_waiter();
    int singular = 0;

    if (is_already_factorised(state_data, state))
        return;
    for (int step = first_step; step < end_step; step += end_turn(&p, a.rows, state)) {
        const int j = step - 1;
        int row = best_in_group(candidates, j >= 0 ? receive_candidates(&p, &w, j, diagonal_row)
                                                   : no_candidate());

        if (j >= 0)
            interchange(&p, &w, j, row, diagonal_row, pivot_row);
        SYNC_GLOBAL();

        if (j >= 0 && p.group == 0 && ITEM == 0) {
            ELEMENT(pivots, corner + j, 0) = corner + row + 1;
            if (!singular && equals_real(pivot_row[j], 0))
                singular = corner + j + 1;
        }
        row = best_in_group(candidates, eliminate(&p, j, pivot_row));
        SYNC_GLOBAL();

        if (step < p.cols) {
            post_row(&p, row, post_of(&p, step, p.group));
            post_rest(&p, step, row - p.top);
        }
        SYNC_GLOBAL();
    }
    if (panel_end(&p, w, &ELEMENT(state, 0, 0), &outcome) && singular && ELEMENT(info, 0, 0) == 0)
        ELEMENT(info, 0, 0) = singular;
}

/* The row whose contents end up in `row`, after each pair of `pairs` is interchanged in turn. */
INLINE int source_of(local const int *pairs, int count, int row)
{
    for (int s = count - 1; s >= 0; s--)
        row = row == pairs[2 * s] ? pairs[2 * s + 1] : row == pairs[2 * s + 1] ? pairs[2 * s] : row;
    return row;
}

/*
 * Interchanges row i with the row that pivot i names, for `count` rows from `first`, in either
 * order. It leaves out `gap` columns from `gap_start`. A client's pivot may be anything, so one
 * that names no row moves nothing.
 *
 * A group takes SWAP_COLUMNS columns. It finds the combined effect of SWAPS interchanges at a time,
 * so that all their rows can move at once.
 */
kernel GROUP_SIZE(WGS, 1) void swap_rows(VIEW(scalar, a), VIEW(const int, pivots), int first,
                                         int count, int backwards, int gap_start, int gap)
{
    local int pairs[2 * SWAPS], sources[2 * SWAPS];
    local scalar moving[2 * SWAPS * SWAP_COLUMNS];
    const long left = (long)GROUP_ID(0) * SWAP_COLUMNS;
    const int cols = min(a.cols - gap - left, (long)SWAP_COLUMNS);
    const bool by_rows = a.row_step != 1;

    for (long done = 0; done < count; done += SWAPS) {
        const int swaps = min(count - done, (long)SWAPS), moves = 2 * swaps;

        for (int s = ITEM; s < swaps; s += WGS) {
            const int row = first + (backwards ? count - 1 - done - s : done + s);
            const int pivot = ELEMENT(pivots, row, 0);

            pairs[2 * s] = row;
            pairs[2 * s + 1] = pivot >= 1 && pivot <= a.rows ? pivot - 1 : row;
        }
        SYNC_LOCAL();
        for (int m = ITEM; m < moves; m += WGS)
            sources[m] = source_of(pairs, swaps, pairs[m]);
        SYNC_LOCAL();
        for (int pass = 0; pass < 2; pass++) {
            for (int e = ITEM; e < moves * cols; e += WGS) {
                const int m = by_rows ? e / cols : e % moves;
                const long k = left + (by_rows ? e % cols : e / moves);
                const long col = k < gap_start ? k : k + gap;

                if (pass == 0)
                    moving[e] = ELEMENT(a, sources[m], col);
                else
                    ELEMENT(a, pairs[m], col) = moving[e];
            }
            SYNC_GLOBAL();
        }
    }
}
