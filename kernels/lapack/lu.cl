/* LU with partial pivoting of a panel, and the row interchanges. Pivots count from 1. */
#include "kernels/lapack/panel.cl"

/* A row that might become the pivot. A group posts its best one, and its place in the span. */
struct candidate {
    real_bits rank; /* which grows with its element's size, and is faster to compare */
    int row;
};

INLINE struct candidate no_candidate(void)
{
    const struct candidate none = { 0, -1 };

    return none;
}

/* As in the reference's i?amax, a NaN wins if it comes first, and loses otherwise. */
INLINE struct candidate candidate_of(scalar value, int row, int col)
{
    const real_bits size = AS_BITS(real_part(strip_magnitude(value)));
    const real_bits infinity = AS_BITS((real)INFINITY);
    const struct candidate c = { size <= infinity ? size + 2 : row == col ? infinity + 2 : 1, row };

    return c;
}

INLINE bool beats(struct candidate a, struct candidate b)
{
    return (a.rank > b.rank) | ((a.rank == b.rank) & (a.row < b.row));
}

INLINE struct candidate better(struct candidate a, struct candidate b)
{
    return beats(b, a) ? b : a;
}

/* Compares in pairs, so that fewer comparisons wait for each other. */
INLINE struct candidate best_of(local const struct candidate *all, int count, int step)
{
    struct candidate best = no_candidate();

#pragma unroll 4
    for (int i = 0; i < count; i += 4) {
        const int last = count - 1;
        const struct candidate four =
            better(better(all[i * step], all[min(i + 1, last) * step]),
                   better(all[min(i + 2, last) * step], all[min(i + 3, last) * step]));

        best = i == 0 ? four : better(best, four);
    }
    return best;
}

/* choose_finalists() reduces all items' candidates to the first FINALISTS of `all`. */
#if NVIDIA_SM >= 80 && !defined(PREPROCESSED) && WGS >= 32

INLINE uint largest_in_warp(uint own)
{
    uint largest;

    __asm__ volatile("redux.sync.max.u32 %0, %1, -1;" : "=r"(largest) : "r"(own));
    return largest;
}

/* redux takes 32 bits, so this compares the rank's high word, its low word, and then the row. */
INLINE bool is_best_in_warp(struct candidate own)
{
    const uint high = IS_DOUBLE ? (ulong)own.rank >> 32 : own.rank, low = own.rank;
    bool is_best = high == largest_in_warp(high);

    if (IS_DOUBLE)
        is_best &= low == largest_in_warp(is_best ? low : 0);
    return is_best & (~own.row == largest_in_warp(is_best ? ~own.row : 0));
}

#define FINALISTS (WGS / 32)

INLINE void choose_finalists(local struct candidate *all, struct candidate own)
{
    if (is_best_in_warp(own))
        all[ITEM / 32] = own;
    SYNC_GLOBAL();
}

#else

#define FINALISTS (WGS < 16 ? WGS : 16)

INLINE void choose_finalists(local struct candidate *all, struct candidate own)
{
    all[ITEM] = own;
    SYNC_GLOBAL();
    if (ITEM < FINALISTS)
        all[ITEM] = best_of(all + ITEM, WGS / FINALISTS, FINALISTS);
    SYNC_LOCAL();
}

#endif

/* What a group has received for one column. */
struct received {
    struct candidate best[TEAMS]; /* of the posts that each team has read */
    scalar rows[TEAMS][PANEL], diagonal_row[PANEL];
};

INLINE void receive(const struct panel *p, struct waiter *w, int j, local struct received *into)
{
    const int team = ITEM / PANEL;

    for (int k = ITEM % PANEL; k < p->cols; k += WGS) {
        struct candidate best = no_candidate();
        scalar element = from_real(0), of_diagonal_row = from_real(0);

        for (int first = team; first < p->groups; first += POSTS_AT_ONCE * TEAMS) {
            REGISTERS scalar leading[POSTS_AT_ONCE], places[POSTS_AT_ONCE], own[POSTS_AT_ONCE];

            do {
                of_diagonal_row = peek(w, diagonal_post(p, j) + k);
#pragma unroll
                for (int t = 0; t < POSTS_AT_ONCE; t++) {
                    global const scalar *post = post_of(p, j, sender(p, first, t));

                    leading[t] = peek(w, post + j);
                    places[t] = peek(w, post + PANEL);
                    own[t] = peek(w, post + k);
                }
            } while (must_retry(w));
#pragma unroll
            for (int t = 0; t < POSTS_AT_ONCE; t++) {
                const int row = sender(p, first, t) * p->span + posted_integer(places[t]);
                const struct candidate c = candidate_of(leading[t], row, j);

                element = beats(c, best) ? own[t] : element;
                best = better(best, c);
            }
        }
        into->rows[team][k] = element;
        if (team == 0)
            into->diagonal_row[k] = of_diagonal_row;
        if (k == 0)
            into->best[team] = best;
    }
}

/* Returns the pivot, in item 0. Both rows come from the posts, as they may be different groups'. */
INLINE int interchange(const struct panel *p, int j, local const struct received *from,
                       local scalar *pivot_row)
{
    if (ITEM >= p->cols)
        return 0;

    const int pivot = best_of(from->best, TEAMS, 1).row;
    int team = 0;

#pragma unroll 8
    for (int t = TEAMS - 1; t >= 0; t--)
        team = from->best[t].row == pivot ? t : team;
    for (int k = ITEM; k < p->cols; k += WGS) {
        pivot_row[k] = from->rows[team][k];
        if (pivot >= p->top && pivot - p->top < p->rows)
            *at(p, pivot - p->top, k) = from->diagonal_row[k];
        if (p->group == 0)
            *at(p, j, k) = pivot_row[k];
    }
    return pivot;
}

/*
 * Divides column j by its pivot and updates the next column, unless j is -1. Returns this item's
 * candidate for that column.
 */
INLINE struct candidate begin_elimination(const struct panel *p, int j,
                                          local const scalar *pivot_row)
{
    const int next = min(j + 1, p->cols - 1);
    struct candidate best = no_candidate();

    for (int r = first_below(p, j) + ITEM; r < p->rows; r += WGS) {
        scalar value = *at(p, r, next);

        if (j >= 0) {
            const scalar pivot = pivot_row[j], below = *at(p, r, j);
            const scalar factor = equals_real(pivot, 0) ? below : strip_divide(below, pivot);

            *at(p, r, next) = value = times_add(-factor, pivot_row[next], value);
            *at(p, r, j) = factor; /* second, since `next` is j in the last column */
        }
        best = better(best, candidate_of(value, p->top + r, j + 1));
    }
    return best;
}

/* What element (r, k) will be once the elimination of column j is complete. */
INLINE scalar eliminated(const struct panel *p, int j, int r, int k, local const scalar *pivot_row)
{
    const scalar value = *at(p, r, k);

    return j >= 0 && k > j + 1 ? times_add(-*at(p, r, j), pivot_row[k], value) : value;
}

/* Posts the group's candidate for column j + 1. The last items post the diagonal's row. */
INLINE void post_rows(const struct panel *p, int j, local const struct candidate *finalists,
                      local const scalar *pivot_row)
{
    global scalar *post = post_of(p, j + 1, p->group);

    if (ITEM < p->cols) {
        const int r = best_of(finalists, FINALISTS, 1).row - p->top;

        if (ITEM == 0)
            send(post + PANEL, integer_to_post(r));
        for (int k = ITEM; k < p->cols; k += WGS)
            send(post + k, eliminated(p, j, r, k, pivot_row));
    }
    for (int k = WGS - 1 - ITEM; k < p->cols && p->group == 0; k += WGS)
        send(diagonal_post(p, j + 1) + k, eliminated(p, j, j + 1, k, pivot_row));
}

/*
 * The panel begins at row and column `corner` of the matrix. Most of a column's elimination is left
 * until the posts for the next one are on their way.
 */
kernel GROUP_SIZE(WGS, 1) void lu_panel(PANEL_ARGUMENTS, VIEW(int, pivots), VIEW(int, info),
                                        int corner)
{
    local struct candidate candidates[WGS];
    local struct received received;
    local scalar tile[TILE_SIZE], pivot_row[PANEL];
    local int outcome;
    struct panel p = panel_begin(a_data, a, posts_data + posts.offset, tile, span);
    struct waiter w = new_waiter();
    int singular = 0;

    if (is_already_factorised(state_data, state))
        return;
    for (int step = first_step; step < end_step; step += end_turn(&p, a.rows, state)) {
        const int j = step - 1;

        if (j >= 0)
            receive(&p, &w, j, &received);
        SYNC_GLOBAL();

        const int pivot = j >= 0 ? interchange(&p, j, &received, pivot_row) : 0;

        SYNC_GLOBAL();
        choose_finalists(candidates, begin_elimination(&p, j, pivot_row));
        if (step < p.cols)
            post_rows(&p, j, candidates, pivot_row);
        SYNC_GLOBAL();

        if (j >= 0 && p.group == 0 && ITEM == 0) {
            ELEMENT(pivots, corner + j, 0) = corner + pivot + 1;
            if (!singular && equals_real(pivot_row[j], 0))
                singular = corner + j + 1;
        }
        for (int r = first_below(&p, j) + ITEM; r < p.rows && j >= 0; r += WGS)
            update_row(&p, r, j + 2, *at(&p, r, j), pivot_row);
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
