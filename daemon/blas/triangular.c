/*
 * trsv, trsm and trmm, in place. The triangle is halved until its pieces suit the triangle kernels,
 * which leaves nearly all the work to products with the rectangles between them.
 */
#include "daemon/blas/handlers.h"
#include "daemon/blas/matvec.h"
#include "daemon/blas/multiply.h"
#include "daemon/blas/pack.h"
#include "daemon/params/vector_families.h"
#include "protocol/util.h"

/* A long band is cut into at most twice this many pieces, each of which costs up to 3 launches. */
enum { BAND_PIECES = MAX_PLAN_LAUNCHES / 8 };

/* Each group loads its own copy of the triangle, so a compute unit gets only about this many. */
enum { LEAF_ROUNDS = 4 };

/* trmm copies about this much of B at a time, in multiples of so many columns. */
#define SLAB_BYTES (256 * MIB)
enum { SLAB_GRAIN = 256 };

/* In half precision, diagonal blocks of up to this many rows are multiplied as floats. */
enum { WIDENED_LEAF = 512 };

static const struct scalar zero = { 0, 0 }, one = { 1, 0 }, minus_one = { -1, 0 };

/* What stays the same throughout the recursion. A is always on the left. */
struct sweep {
    struct plan *plan;
    struct recipe recipe;
    bool lower, is_vector;
    int64_t leaf; /* the most rows that one launch of a triangle kernel takes */
};

/* Rows of A and B, with their block on A's diagonal. */
struct half {
    int64_t top, rows;
    struct view a, b;
};

/* The `free` rows of B depend only on each other, and the `bound` rows on both halves. */
struct halves {
    struct half free, bound;
};

static struct sweep make_sweep(struct plan *plan, struct view a, struct view b)
{
    const enum size_class size = size_class_of((double)b.shape.rows * b.shape.cols);
    const struct recipe recipe = plan_recipe(plan, FAMILY_TRIANGLE, size, 0);

    return (struct sweep){
        .plan = plan,
        .recipe = recipe,
        .lower = a.shape.above == 0,
        .leaf = recipe.tuning.value[TRIANGLE_BLOCK],
    };
}

static struct half half_of(struct view a, struct view b, int64_t top, int64_t rows)
{
    return (struct half){ top, rows, view_block(a, top, top, rows, rows),
                          view_block(b, top, 0, rows, b.shape.cols) };
}

/* Cuts at a multiple of the leaf, so that blocks stay as well aligned as the operands. */
static struct halves split(const struct sweep *s, struct view a, struct view b)
{
    const int64_t n = a.shape.rows, cut = round_up(ceil_div(n, 2), s->leaf);
    const struct half upper = half_of(a, b, 0, cut), lower = half_of(a, b, cut, n - cut);

    return s->lower ? (struct halves){ upper, lower } : (struct halves){ lower, upper };
}

/* The `count` rows of a half that lie nearest the other half, or all of them. */
static struct half nearest_rows(struct view a, struct view b, struct half half, int64_t count)
{
    const int64_t rows = min64(half.rows, count);

    return half_of(a, b, half.top == 0 ? half.rows - rows : half.top, rows);
}

/* bound = alpha (the rectangle of A between the halves) free + beta bound */
static void couple(const struct sweep *s, struct scalar alpha, struct view a, struct view b,
                   struct halves h, struct scalar beta)
{
    /* A band reaches only the rectangle's corner. Vectors alone have bands, and their beta is 1. */
    const int64_t reach = s->lower ? a.shape.below : a.shape.above;
    const struct half from = nearest_rows(a, b, h.free, reach);
    const struct half to = nearest_rows(a, b, h.bound, reach);
    const struct view rectangle = view_block(a, to.top, from.top, to.rows, from.rows);

    if (s->is_vector)
        matvec(s->plan, alpha, rectangle, from.b, beta, to.b);
    else
        multiply(s->plan, alpha, rectangle, from.b, beta, to.b);
}

/* The same elements with the rows in reverse order, but for the limits of the band. */
static struct view upside_down(struct view v)
{
    const int64_t last = v.shape.rows - 1;

    v.shape.offset = shape_index(&v.shape, last, 0);
    v.shape.row_step = -v.shape.row_step - v.shape.row_curve * (last + 1);
    return v;
}

/* The kernels know lower triangles only, which an upper one becomes when read from its far end. */
static void launch_leaf(const struct sweep *s, const char *kernel, struct scalar alpha,
                        struct view a, struct view b)
{
    const int *v = s->recipe.tuning.value;
    const int64_t width = v[TRIANGLE_WGS1] * v[TRIANGLE_WPT] * v[TRIANGLE_VW];
    const int64_t filling = ceil_div(LEAF_ROUNDS * s->plan->device->compute_units, b.items);

    if (!s->lower) {
        const int64_t above = a.shape.above;

        a = view_transposed(upside_down(view_transposed(upside_down(a))));
        a.shape.below = above;
        a.shape.above = 0;
        b = upside_down(b);
    }
    plan_launch(s->plan, &s->recipe, kernel,
                (struct grid){ { min64(ceil_div(b.shape.cols, width), filling), b.items },
                               { v[TRIANGLE_WGS1], v[TRIANGLE_WGS2] } });
    pass_scalar(s->plan, alpha);
    pass_view(s->plan, a);
    pass_view(s->plan, b);
}

/* B = alpha A^-1 B */
static void solve(const struct sweep *s, struct scalar alpha, struct view a, struct view b)
{
    if (a.shape.rows <= s->leaf) {
        launch_leaf(s, s->is_vector ? "triangle_solve_vector" : "triangle_solve_matrix", alpha, a,
                    b);
    } else if (s->plan->status == BLASD_OK) {
        const struct halves h = split(s, a, b);

        solve(s, alpha, h.free.a, h.free.b);
        couple(s, minus_one, a, b, h, alpha);
        solve(s, one, h.bound.a, h.bound.b);
    }
}

/* `count` such blocks, each `down` rows below and `across` columns after the last. */
static struct view blocks_of(struct view block, int64_t count, int64_t down, int64_t across)
{
    block.items = count;
    block.shape.item_step =
        count > 1 ? down * block.shape.row_step + across * block.shape.col_step : 0;
    return block;
}

/* Takes the `count` squares of `side` rows from row `top` on, down the diagonal. */
static void multiply_leaves(const struct sweep *s, struct scalar alpha, struct view a,
                            struct view b, int64_t top, int64_t side, int64_t count)
{
    const struct half first = half_of(a, b, top, side);

    if (side > 0 && count > 0)
        launch_leaf(s, "triangle_multiply", alpha, blocks_of(first.a, count, side, side),
                    blocks_of(first.b, count, side, 0));
}

/* Likewise squares cut after `cut` rows: adds what the free half of `old` gives the bound one. */
static void couple_squares(const struct sweep *s, struct scalar alpha, struct view a,
                           struct view old, struct view b, int64_t top, int64_t side, int64_t cut,
                           int64_t count)
{
    const int64_t cols = b.shape.cols;
    const int64_t from = s->lower ? top : top + cut, to = s->lower ? top + cut : top;
    const int64_t depth = s->lower ? cut : side - cut, rows = side - depth;

    if (side > cut && count > 0)
        multiply(s->plan, alpha, blocks_of(view_block(a, to, from, rows, depth), count, side, side),
                 blocks_of(view_block(old, from, 0, depth, cols), count, side, 0), one,
                 blocks_of(view_block(b, to, 0, rows, cols), count, side, 0));
}

/* With a copy of B no piece waits for another, so all those of one size are a batch. */
static void apply_to_slab(const struct sweep *s, struct scalar alpha, struct view a, struct view b)
{
    const int64_t n = a.shape.rows, mark = s->plan->scratch_used;
    struct view old = b;

    if (n > s->leaf)
        old = b.shape.row_step == 1 ? pack(s->plan, b)
                                    : view_transposed(pack(s->plan, view_transposed(b)));
    multiply_leaves(s, alpha, a, b, 0, s->leaf, n / s->leaf);
    multiply_leaves(s, alpha, a, b, n - n % s->leaf, n % s->leaf, 1);
    for (int64_t cut = s->leaf, side = 2 * cut; cut < n; cut = side, side *= 2) {
        couple_squares(s, alpha, a, old, b, 0, side, cut, n / side);
        couple_squares(s, alpha, a, old, b, n - n % side, n % side, cut, 1);
    }
    s->plan->scratch_used = mark;
}

/* B = alpha A B */
static void apply(const struct sweep *s, struct scalar alpha, struct view a, struct view b)
{
    const int64_t rows = b.shape.rows, cols = b.shape.cols;
    const int64_t fitting = SLAB_BYTES / precision_size(s->plan->precision) / rows;
    const int64_t slab = rows <= s->leaf ? cols : round_up(max64(fitting, 1), SLAB_GRAIN);

    for (int64_t left = 0; left < cols && !s->plan->status; left += slab)
        apply_to_slab(s, alpha, a, view_block(b, 0, left, rows, min64(slab, cols - left)));
}

/* B = A B for a B of floats, while A holds halves. */
static void apply_widened(struct plan *plan, struct view a, struct view b)
{
    const int64_t mark = plan->scratch_used;
    struct view wide = widen(plan, a);

    wide.shape.below = a.shape.below;
    wide.shape.above = a.shape.above;
    plan->precision = PREC_S;

    const struct sweep s = make_sweep(plan, wide, b);

    apply(&s, one, wide, b);
    plan->precision = PREC_H;
    plan->scratch_used = mark;
}

/* Turns `sums` from B into A B. It holds floats, while A and B hold halves. */
static void sum_in_floats(const struct sweep *s, struct view a, struct view b, struct view sums)
{
    if (a.shape.rows <= s->leaf) {
        apply_widened(s->plan, a, sums);
    } else if (s->plan->status == BLASD_OK) {
        const struct halves h = split(s, a, b), wide = split(s, a, sums);

        sum_in_floats(s, h.free.a, h.free.b, wide.free.b);
        sum_in_floats(s, h.bound.a, h.bound.b, wide.bound.b);
        multiply_into(s->plan, PREC_S, one,
                      view_block(a, h.bound.top, h.free.top, h.bound.rows, h.free.rows), h.free.b,
                      one, wide.bound.b);
    }
}

/* B = alpha A B in half precision, with each element rounded to a half only once. */
static void apply_in_half_precision(struct plan *plan, struct scalar alpha, struct view a,
                                    struct view b)
{
    const struct sweep s = { .plan = plan, .lower = a.shape.above == 0, .leaf = WIDENED_LEAF };
    const struct view sums = widen(plan, b);

    sum_in_floats(&s, a, b, sums);
    if (sums.shape.row_step == 1)
        add_slices(plan, alpha, sums, zero, b);
    else
        add_slices(plan, alpha, view_transposed(sums), zero, view_transposed(b));
}

void plan_triangular_solve(struct plan *plan, const struct problem *p)
{
    const struct shape *a = &p->a.shape;
    struct sweep s = make_sweep(plan, p->a, p->x);

    /* Within a narrow band there is too little parallel work to pay for more launches. */
    s.is_vector = true;
    if (a->below + a->above < s.leaf)
        s.leaf = a->rows;
    else
        s.leaf = round_up(ceil_div(a->rows, BAND_PIECES), s.leaf);
    solve(&s, one, p->a, p->x);
}

typedef void recursion(const struct sweep *s, struct scalar alpha, struct view a, struct view b);

/* A problem on the right is the transpose of one on the left. */
static void sweep_matrix(struct plan *plan, const struct problem *p, recursion *run)
{
    const bool left = p->call->side == BLASD_LEFT;
    const struct view a = left ? p->a : view_transposed(p->a);
    const struct view b = left ? p->b : view_transposed(p->b);
    const struct sweep s = make_sweep(plan, a, b);

    if (scalar_is(p->call->alpha, 0)) /* an empty product clears B without reading it */
        multiply(plan, zero, view_block(b, 0, 0, b.shape.rows, 0),
                 view_block(b, 0, 0, 0, b.shape.cols), zero, b);
    else if (plan->precision == PREC_H)
        apply_in_half_precision(plan, p->call->alpha, a, b);
    else
        run(&s, p->call->alpha, a, b);
}

void plan_trmm(struct plan *plan, const struct problem *p)
{
    sweep_matrix(plan, p, apply);
}

void plan_trsm(struct plan *plan, const struct problem *p)
{
    sweep_matrix(plan, p, solve);
}
