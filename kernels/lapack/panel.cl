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

struct panel {
    global scalar *corner, *posts;
    local scalar *tile;
    long row_step, col_step;
    int cols, span, groups, group;
    int top, bottom; /* of this group's rows */
};

INLINE global scalar *stored_at(const struct panel *p, long i, int k)
{
    return p->corner + i * p->row_step + k * p->col_step;
}

/* An element of one of this group's rows. */
#if WAITS
INLINE local scalar *at(const struct panel *p, long i, int k)
{
    return p->tile + (int)(i - p->top) + k * TILE_PITCH;
}
#else
#define at stored_at
#endif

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
        .bottom = min(top + span, a.rows),
    };

#if WAITS
    for (int i = p.top + ITEM; i < p.bottom; i += WGS) {
#pragma unroll
        for (int k = 0; k < PANEL; k++)
            *at(&p, i, k) = k < p.cols ? *stored_at(&p, i, k) : from_real(0);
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
    p->bottom = min((long)p->top + p->span, rows);
    return p->group == 0;
}

/* Returns whether the launch's work counts. Every item of the group must call this. */
INLINE bool panel_end(const struct panel *p, struct waiter w, global uint *state,
                      local int *outcome)
{
#if WAITS
    if (!all_succeeded(w, state, p->groups, outcome))
        return false;
    for (int i = p->top + ITEM; i < p->bottom; i += WGS) {
        for (int k = 0; k < p->cols; k++)
            *stored_at(p, i, k) = *at(p, i, k);
    }
#endif
    return true;
}

INLINE global scalar *post_of(const struct panel *p, int step, int group)
{
    return p->posts + (step % POST_SETS * (p->groups + 1) + group) * POST_SIZE;
}

INLINE void post_row(const struct panel *p, int i, global scalar *post)
{
    for (int k = ITEM; k < p->cols; k += WGS)
        send(post + k, *at(p, i, k));
}

/* Posts the one number more and, in the first group, the diagonal's row. */
INLINE void post_rest(const struct panel *p, int step, real number)
{
    if (ITEM == WGS - 1)
        send(post_of(p, step, p->group) + PANEL, from_real(number));
    if (p->group == 0)
        post_row(p, step, post_of(p, step, p->groups));
}

INLINE real peek_number(const struct panel *p, struct waiter *w, int step, int group)
{
    return real_part(peek(w, post_of(p, step, group) + PANEL));
}

INLINE void peek_row(const struct panel *p, struct waiter *w, int step, int group,
                     local scalar *row)
{
    /* The last items do this, so that it overlaps with what the first ones read. */
    for (int k = WGS - 1 - ITEM; k < p->cols; k += WGS)
        row[k] = peek(w, post_of(p, step, group) + k);
}

/* Stores `factor` in column j of row i, and takes that multiple of `source` from the later ones. */
INLINE void update_row(const struct panel *p, long i, int j, scalar factor,
                       local const scalar *source)
{
    REGISTERS scalar row[PANEL];

    /* All the loads come first, so that none waits for a store. */
#pragma unroll
    for (int k = 0; k < PANEL; k++)
        row[k] = k > j && k < p->cols ? *at(p, i, k) : from_real(0);
    *at(p, i, j) = factor;
#pragma unroll
    for (int k = 0; k < PANEL; k++) {
        if (k > j && k < p->cols)
            *at(p, i, k) = times_add(-factor, source[k], row[k]);
    }
}

#endif
