/*
 * Cholesky's factorisation of a panel: a diagonal block of at most BLOCK rows, and the rows below.
 *
 * Each group takes LANES * WPT of the rows below, and factorises its own copy of the block along
 * with them. The block stays as it was, since other groups may yet read it. Once all panels are
 * done, one more launch factorises every diagonal block in place.
 *
 * A group's elements are in registers. Its items form teams of LANES. The teams take the columns in
 * turn, and a team's items the rows.
 */
#define UNIFORM_ROUNDING
#include "kernels/common/views.cl"
#include "kernels/lapack/sizes.h"

#define LANES CHOLESKY_LANES(WGS, BLOCK)
#define TEAMS (WGS / LANES)
#define LANE (ITEM % LANES)
#define TEAM (ITEM / LANES)

/* An item's columns, its rows in the block, and all its rows. */
#define COLS (BLOCK / TEAMS)
#define BLOCK_ROWS (BLOCK / LANES)
#define ROWS (BLOCK_ROWS + WPT)

#define EACH(i, first, end) GPU_UNROLL for (int i = (first); i < (end); i++)

/* An item's earlier rows lie above the diagonal in its column c. */
#define FIRST_ROW(c) ((c)*TEAMS / LANES)

/* A square root and its reciprocal; both are 0 if there is no finite and positive root. */
struct root {
    real value, reciprocal;
};

/* Every column waits for this and for divided(), which are much faster than sqrt and `/`. */
INLINE struct root root_of(real square)
{
    const bool exists = square > 0 && square < INFINITY;
    const real reciprocal = rsqrt(square), estimate = square * reciprocal;
    const real value = fma(fma(-estimate, estimate, square), reciprocal / 2, estimate);
    const struct root root = { exists ? value : 0, exists ? reciprocal : 0 };

    return root;
}

/* As in root_of(), a step of Newton's method corrects the estimate's last bits. */
INLINE scalar divided(scalar a, struct root root)
{
    const scalar estimate = a * root.reciprocal;

    return fma(fma(-estimate, (scalar)root.value, a), (scalar)root.reciprocal, estimate);
}

/* The row of the panel that is this item's row r, if the group's rows below begin at `top`. */
INLINE long row_of(int r, long top)
{
    return r < BLOCK_ROWS ? r * LANES + LANE : top + (r - BLOCK_ROWS) * LANES + LANE;
}

/*
 * Works on each item's first `rows` rows, and stores those from `first_stored` on. `columns` holds
 * two columns, used in turn. Stops at the first column that has no positive root, and returns that,
 * or BLOCK.
 */
INLINE int factorise(VIEW(scalar, a), long top, int first_stored, int rows, local scalar *columns)
{
    GPU_REGISTERS scalar own[COLS][ROWS];
    GPU_REGISTERS real diagonal[COLS]; /* which every item of a team needs, and so keeps */
    const int n = a.cols;
    int failure = BLOCK;

    EACH(c, 0, COLS) {
        const int k = c * TEAMS + TEAM;

        diagonal[c] = k < n ? real_part(ELEMENT(a, k, k)) : 0;
        EACH(r, FIRST_ROW(c), ROWS) {
            const long i = row_of(r, top);

            own[c][r] = r < rows && k < n && i > k && i < a.rows ? ELEMENT(a, i, k) : from_real(0);
        }
    }
    SYNC_GLOBAL();

    EACH(c, 0, COLS) {
        for (int j = c * TEAMS; j < min((c + 1) * TEAMS, n); j++) {
            local scalar *column = columns + j % 2 * LANES * ROWS; /* in turn, to save a barrier */

            if (j == c * TEAMS + TEAM && failure == BLOCK) {
                const struct root root = root_of(diagonal[c]);

                EACH(r, FIRST_ROW(c), ROWS) {
                    if (r < rows && diagonal[c] > 0)
                        column[r * LANES + LANE] = own[c][r] = divided(own[c][r], root);
                }
                if (root.value > 0)
                    diagonal[c] = root.value;
                if (LANE == j % LANES)
                    column[j] = from_real(diagonal[c]);
            }
            SYNC_LOCAL();
            if (failure == BLOCK && !(real_part(column[j]) > 0))
                failure = j;
            EACH(later, c, COLS) {
                const int k = later * TEAMS + TEAM;

                if ((later > c || k > j) && failure == BLOCK) {
                    const scalar factor = -conjugate(column[k]);

                    diagonal[later] =
                        real_part(times_add(column[k], factor, from_real(diagonal[later])));
                    EACH(r, FIRST_ROW(later), ROWS) {
                        if (r < rows)
                            own[later][r] =
                                times_add(column[r * LANES + LANE], factor, own[later][r]);
                    }
                }
            }
        }
    }

    EACH(c, 0, COLS) {
        EACH(r, FIRST_ROW(c), ROWS) {
            const int k = c * TEAMS + TEAM;
            const long i = row_of(r, top);

            if (r >= first_stored && r < rows && k < n && i >= k && i < a.rows)
                ELEMENT(a, i, k) = i == k ? from_real(diagonal[c]) : own[c][r];
        }
    }
    return failure;
}

/* The panel begins at row and column `corner` of the matrix. `info` keeps the first failure. */
kernel GROUP_SIZE(WGS, 1) void cholesky_panel(VIEW(scalar, a), VIEW(int, info), int corner)
{
    local scalar columns[2 * LANES * ROWS];
    const long top = BLOCK + (long)GROUP_ID(0) * LANES * WPT;
    const int failure = factorise(a_data, a, top, BLOCK_ROWS, ROWS, columns);

    if (GROUP_ID(0) == 0 && ITEM == 0 && failure < BLOCK && ELEMENT(info, 0, 0) == 0)
        ELEMENT(info, 0, 0) = corner + failure + 1;
}

/* Each group takes one block of the whole matrix. */
kernel GROUP_SIZE(WGS, 1) void cholesky_diagonal(VIEW(scalar, a))
{
    local scalar columns[2 * LANES * ROWS];
    const long corner = (long)GROUP_ID(0) * BLOCK;
    struct shape block = a;

    block.offset += corner * (a.row_step + a.col_step);
    block.rows = block.cols = min(a.rows - corner, (long)BLOCK);
    factorise(a_data, block, 0, 0, BLOCK_ROWS, columns);
}
