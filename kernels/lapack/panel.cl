/*
 * What the LU and QR factorisations of a panel share. A panel has at most PANEL columns, and at
 * least as many rows. Each group owns `span` of the rows, and the first owns the diagonal.
 *
 * Step j finishes column j - 1, and then posts what the group knows about column j: one row of
 * numbers and one more, which every group reads in the next step. The first group also posts row j
 * of the panel. The steps are taken in one of three ways:
 *
 * - A lone group takes them all in one launch.
 * - Several groups take one in each launch, and use two sets of posts in turn.
 * - With WAITS, several groups take them all in one launch, with their rows in local memory, and a
 *   set of posts for each step. If they give up, a lone group follows. It takes each step for each
 *   of them in turn, so that its sums are the same as theirs.
 */
#ifndef KERNELS_LAPACK_PANEL_CL
#define KERNELS_LAPACK_PANEL_CL

#define UNIFORM_ROUNDING
#include "kernels/common/waiting.cl"
#include "kernels/lapack/sizes.h"

/* `state` is that of waiting.cl. It has no rows unless this launch waits, or follows one that did.
 */
#define PANEL_ARGUMENTS                                                                            \
    VIEW(scalar, a), VIEW(scalar, posts), VIEW(uint, state), int span, int first_step, int end_step

#define POST_SIZE (PANEL + 1)
#define POST_SETS (WAITS ? PANEL : 2)
#define TILE_PITCH (WGS * WPT + TILE_PADDING)
#define TILE_SIZE (WAITS ? PANEL * TILE_PITCH : 1)

/*
 * To read the posts, a group's items form teams with an item for each column. The teams take the
 * groups' posts in turn, each reading this many at once.
 */
#define TEAMS (WGS > PANEL ? WGS / PANEL : 1)
#define POSTS_AT_ONCE 4

/* A row is updated this many columns at a time. */
#define UPDATE_WIDTH (PANEL < 8 ? PANEL : 8)

struct panel {
    global scalar *corner, *posts;
    local scalar *tile;
    long row_step, col_step;
    int cols, span, groups, group;
    int top, rows; /* of this group */
};

/* Here and below, r counts the group's own rows. */
INLINE global scalar *stored_at(const struct panel *p, int r, int k)
{
    return p->corner + (p->top + r) * p->row_step + k * p->col_step;
}

#if WAITS
INLINE local scalar *at(const struct panel *p, int r, int k)
{
    return p->tile + r + k * TILE_PITCH;
}
#else
#define at stored_at
#endif

/* The first of the group's rows that lies below row j of the panel. */
INLINE int first_below(const struct panel *p, int j)
{
    return max(j + 1 - p->top, 0);
}

INLINE bool is_already_factorised(VIEW(const uint, state))
{
    return !WAITS && state.rows > 0 && !has_given_up(ELEMENT(state, 0, 0));
}

INLINE struct panel panel_begin(VIEW(scalar, a), global scalar *posts, local scalar *tile, int span)
{
    const long top = (long)GROUP_ID(0) * span;
    const struct panel p = {
        .corner = a_data + a.offset,
        .posts = posts,
        .tile = tile,
        .row_step = a.row_step,
        .col_step = a.col_step,
        .cols = a.cols,
        .span = span,
        .groups = (a.rows + span - 1) / span,
        .group = GROUP_ID(0),
        .top = top,
        .rows = min(a.rows - top, (long)span),
    };

#if WAITS
    for (int r = ITEM; r < p.rows; r += WGS) {
#pragma unroll
        for (int k = 0; k < PANEL; k++)
            *at(&p, r, k) = k < p.cols ? *stored_at(&p, r, k) : from_real(0);
    }
#endif
    return p;
}

/* Returns 1 if the step is over. If not, this group has taken the place of the next one. */
INLINE int end_turn(struct panel *p, long rows, struct shape state)
{
    if (WAITS || state.rows == 0)
        return 1;
    p->group = (p->group + 1) % p->groups;
    p->top = p->group * p->span;
    p->rows = min(rows - p->top, (long)p->span);
    return p->group == 0;
}

/* Returns whether the launch's work counts. Every item of the group must call this. */
INLINE bool panel_end(const struct panel *p, struct waiter w, global uint *state,
                      local int *outcome)
{
#if WAITS
    if (!all_succeeded(w, state, p->groups, outcome))
        return false;
    for (int r = ITEM; r < p->rows; r += WGS) {
#pragma unroll 8
        for (int k = 0; k < p->cols; k++)
            *stored_at(p, r, k) = *at(p, r, k);
    }
#endif
    return true;
}

INLINE global scalar *post_of(const struct panel *p, int step, int group)
{
    return p->posts + (step % POST_SETS * (p->groups + 1) + group) * POST_SIZE;
}

/* The first group posts the diagonal's row here. */
INLINE global scalar *diagonal_post(const struct panel *p, int step)
{
    return post_of(p, step, p->groups);
}

/* An integer from 0 to 2^23 - 1 is posted in the low bits of 2.0, which spares two conversions. */
INLINE scalar integer_to_post(int i)
{
    return from_real(JOIN(as_, REAL)(AS_BITS((real)2) + i));
}

INLINE int posted_integer(scalar posted)
{
    return (int)AS_BITS(real_part(posted)) & ((1 << 23) - 1);
}

/* The group whose post is a team's t-th from group `first`. Past the end, the last is read again.
 */
INLINE int sender(const struct panel *p, int first, int t)
{
    return min(first + t * TEAMS, p->groups - 1);
}

/* Takes `factor` times `source` from row r, in the columns from `first` on. */
INLINE void update_row(const struct panel *p, int r, int first, scalar factor,
                       local const scalar *source)
{
    for (int left = first; left < p->cols; left += UPDATE_WIDTH) {
        REGISTERS scalar updated[UPDATE_WIDTH];

        /* All the loads come first, so that none waits for a store. */
#pragma unroll
        for (int t = 0; t < UPDATE_WIDTH; t++) {
            const int k = min(left + t, p->cols - 1);

            updated[t] = times_add(-factor, source[k], *at(p, r, k));
        }
#pragma unroll
        for (int t = 0; t < UPDATE_WIDTH; t++) {
            if (left + t < p->cols)
                *at(p, r, left + t) = updated[t];
        }
    }
}

#endif
