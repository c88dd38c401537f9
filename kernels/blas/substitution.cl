/*
 * B = alpha A^-1 B in one launch, for a lower triangular A in full storage and a few columns of B,
 * which the grid's second dimension counts. The groups of one column take blocks of BLOCK rows in
 * turn. A group multiplies by each earlier block of the solution as soon as that arrives, and then
 * solves its own by substitution. Every stored element takes part, even a zero, and no other.
 *
 * If the launch gives up, it is repeated with one group for each column, which never has to wait.
 */
#define WAITS 1
#define UNIFORM_ROUNDING
#include "kernels/common/waiting.cl"

/* The items that share a row of A, and the columns of a block that each takes. */
#define LANES (WGS / BLOCK)
#define SHARE (BLOCK / LANES)

/* A block is solved this many rows to a barrier. */
#define STEP 8

/* Between this and its reciprocal, a division's parts neither overflow nor underflow. */
#if IS_DOUBLE
#define LEAST_SAFE 0x1p-400
#else
#define LEAST_SAFE 0x1p-40f
#endif

/* This item's part in a block of rows. Neighbouring items lie next to each other in memory. */
struct place {
    global const scalar *row; /* of A */
    long step;
    int i, lane;
    bool exists, conj;
};

INLINE struct place place_in_block(VIEW(const scalar, a), int top)
{
    const bool by_rows = abs(a.col_step) < abs(a.row_step);
    const int i = by_rows ? ITEM / LANES : ITEM % BLOCK;
    const struct place p = {
        &ELEMENT(a, top + i, 0), a.col_step, i, by_rows ? ITEM % LANES : ITEM / BLOCK,
        top + i < a.rows,        a.conj != 0
    };

    return p;
}

INLINE scalar as_seen(struct place p, scalar stored)
{
    return p.conj ? conjugate(stored) : stored;
}

/* Column k of a triangle that is packed by columns, from its row 0. */
INLINE local scalar *column_of(local scalar *triangle, int k)
{
    return triangle + k * (2 * BLOCK - 1 - k) / 2;
}

/* This item's share of its row's product with the solution above `top`. */
INLINE scalar sum_earlier(struct place p, int top, global const scalar *x, struct waiter *w,
                          local scalar *arrived)
{
    scalar sum = from_real(0);

    for (int left = 0; left < top; left += BLOCK) {
        local scalar *block = arrived + left % (2 * BLOCK); /* two in turn, to save a barrier */
        REGISTERS scalar row[SHARE];

#pragma unroll
        for (int t = 0; t < SHARE; t++)
            row[t] = p.exists ? p.row[(left + t * LANES + p.lane) * p.step] : from_real(0);
        if (ITEM < BLOCK) {
            do {
                block[ITEM] = peek(w, x + left + ITEM);
            } while (must_retry(w));
        }
        SYNC_LOCAL();
#pragma unroll
        for (int t = 0; t < SHARE; t++)
            sum = times_add(as_seen(p, row[t]), block[t * LANES + p.lane], sum);
    }
    return sum;
}

INLINE bool is_safe(scalar a)
{
    const real size = real_part(strip_magnitude(a));

    return (size > LEAST_SAFE) & (size < 1 / LEAST_SAFE);
}

/* A diagonal block, filled up with the identity. */
struct block {
    scalar triangle[BLOCK * (BLOCK + 1) / 2];
    scalar reciprocals[BLOCK]; /* of its diagonal; 0 for an element that is not safe */
    scalar remainders[BLOCK];  /* of the right-hand side, less what the solved rows contribute */
};

/*
 * Solves STEP rows from `first`. All the groups wait for this, so unless `divides` is set it uses
 * the reciprocals, with a step of Newton's method. It returns false if that was not safe.
 */
INLINE bool solve_step(local struct block *block, int first, bool unit_diag, bool divides,
                       REGISTERS scalar x[STEP])
{
    bool was_safe = true;

#pragma unroll
    for (int r = 0; r < STEP; r++)
        x[r] = block->remainders[first + r];
#pragma unroll
    for (int r = 0; r < STEP; r++) {
        local const scalar *column = column_of(block->triangle, first + r) + first;
        const scalar reciprocal = block->reciprocals[first + r], estimate = times(x[r], reciprocal);

        was_safe &= is_safe(x[r]) & !equals_real(reciprocal, 0);
        if (!unit_diag)
            x[r] = divides ? strip_divide(x[r], column[r])
                           : times_add(times_add(-column[r], estimate, x[r]), reciprocal, estimate);
#pragma unroll
        for (int later = r + 1; later < STEP; later++)
            x[later] = times_add(-column[later], x[r], x[later]);
    }
    return was_safe || unit_diag;
}

/*
 * Item i begins with row i's remainder, and returns its solution. Every item solves each step's
 * small triangle for itself, which saves barriers.
 */
INLINE scalar solve_block(local struct block *block, int rows, bool unit_diag, scalar own)
{
    for (int first = 0; first < rows; first += STEP) {
        const bool is_unsolved = ITEM >= first && ITEM < BLOCK;
        REGISTERS scalar x[STEP];

        if (is_unsolved && ITEM < first + STEP)
            block->remainders[ITEM] = own;
        SYNC_LOCAL();
        if (is_unsolved) {
            if (!solve_step(block, first, unit_diag, false, x))
                solve_step(block, first, false, true, x);
#pragma unroll
            for (int r = 0; r < STEP; r++) {
                const int k = first + r;
                const scalar rest =
                    times_add(-column_of(block->triangle, k)[max(ITEM, k)], x[r], own);

                own = ITEM > k ? rest : ITEM == k ? x[r] : own;
            }
        }
    }
    return own;
}

/* `solution` is empty slots, in B's shape but with no gaps. */
kernel GROUP_SIZE(WGS, 1) void substitute(scalar alpha, VIEW(const scalar, a), VIEW(scalar, b),
                                          VIEW(scalar, solution), VIEW(uint, state), int groups,
                                          int is_repeat)
{
    local struct block block;
    local scalar arrived[2 * BLOCK], sums[WGS];
    local int outcome;
    const int n = a.rows, col = GROUP_ID(1), first = GROUP_ID(0) * BLOCK;
    global scalar *x = &ELEMENT(solution, col * n, 0);
    struct waiter w = new_waiter();

    if (is_repeat && !has_given_up(ELEMENT(state, 0, 0)))
        return;
    for (int top = first; top < n; top += groups * BLOCK) {
        const struct place p = place_in_block(a_data, a, top);
        const int rows = min(n - top, BLOCK);
        const bool solves = ITEM < rows; /* row top + ITEM */
        const scalar diagonal =
            solves && !a.unit_diag ? as_seen(p, ELEMENT(a, top + ITEM, top + ITEM)) : from_real(1);
        scalar own = solves ? scaled(alpha, ELEMENT(b, top + ITEM, col)) : from_real(0);

        if (ITEM < BLOCK) {
            column_of(block.triangle, ITEM)[ITEM] = diagonal;
            block.reciprocals[ITEM] =
                is_safe(diagonal) ? strip_divide(from_real(1), diagonal) : from_real(0);
        }
        for (int k = p.lane; k < p.i; k += LANES)
            column_of(block.triangle, k)[p.i] =
                p.exists ? as_seen(p, p.row[(top + k) * p.step]) : from_real(0);
        sums[p.lane * BLOCK + p.i] = sum_earlier(p, top, x, &w, arrived);
        SYNC_LOCAL();
        for (int lane = 0; lane < LANES && solves; lane++)
            own -= sums[lane * BLOCK + ITEM];
        own = solve_block(&block, rows, a.unit_diag, own);
        if (solves)
            send(x + top + ITEM, own);
        SYNC_GLOBAL();
    }
    if (!is_repeat && !all_succeeded(w, &ELEMENT(state, 0, 0), groups * b.cols, &outcome))
        return;
    for (int i = first + ITEM; i < n && ITEM < BLOCK; i += groups * BLOCK)
        ELEMENT(b, i, col) = peek(&w, x + i);
}
