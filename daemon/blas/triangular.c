/*
 * The triangle is halved until its diagonal blocks suit the triangle kernels, which leaves nearly
 * all the work to products with the rectangles between them. The comments describe a lower A:
 *
 *     | A11     | | B1 |
 *     | A21 A22 | | B2 |
 *
 * For an upper A the halves change places, so that B1 is always the one that needs nothing of B2.
 */
#include "daemon/blas/triangular.h"

#include "daemon/blas/gemm.h"
#include "daemon/blas/level2.h"
#include "daemon/blas/pack.h"
#include "daemon/blas/scalars.h"
#include "daemon/blas/waiting.h"
#include "daemon/params/vector_families.h"
#include "protocol/util/util.h"

/* A wide band is cut into at most twice this many blocks, or launches would take most of the time.
 */
enum { BAND_BLOCKS = 8192 };

/* A narrow band has too little parallel work to pay for launches, so each takes this many rows. */
enum { NARROW_BAND_ROWS = 8192 };

/* The substitution kernel takes up to this many rows in one launch, and this many columns of B. */
enum { SUBSTITUTION_ROWS = 8192, SUBSTITUTION_COLS = 8 };

/* Each group loads its own copy of a block, so a compute unit gets only about this many groups. */
enum { GROUPS_PER_UNIT = 4 };

/* trmm copies about this much of B at a time, in multiples of so many columns. */
#define PANEL_BYTES (256 * MIB)
enum { PANEL_GRAIN = 256 };

/* trmm_packed also copies up to this much of A. A GEMM core takes that depth in one launch. */
#define PACKED_BLOCKS_BYTES (128 * MIB)

/* In half precision, diagonal blocks of up to this many rows are multiplied as floats. */
enum { WIDENED_BLOCK = 512 };

/* What stays the same throughout the recursion. */
struct blocking {
    struct plan *plan;
    struct program_choice program;
    bool lower, is_vector;
    int64_t block; /* the most rows that one launch of a triangle kernel takes */
    bool packs;    /* larger diagonal blocks may be packed, and multiplied by GEMM */
};

/* Some rows of B, with their block on A's diagonal. */
struct half {
    int64_t top, rows;
    struct view a, b;
};

struct halves {
    struct half first, second; /* A11 with B1, and A22 with B2 */
};

static struct blocking choose_blocking(struct plan *plan, struct view a, struct view b)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_TRIANGLE, b);

    return (struct blocking){
        .plan = plan,
        .program = program,
        .lower = a.shape.above == 0,
        .block = program.key.tuning.value[TRIANGLE_BLOCK],
    };
}

static struct half half_of(struct view a, struct view b, int64_t top, int64_t rows)
{
    return (struct half){ top, rows, view_block(a, top, top, rows, rows),
                          view_block(b, top, 0, rows, b.shape.cols) };
}

int64_t recursion_cut(int64_t n, int64_t grain)
{
    return round_up(ceil_div(n, 2), grain);
}

/* Cuts at a multiple of the block, so that blocks stay as well aligned as the operands. */
static struct halves split(const struct blocking *s, struct view a, struct view b)
{
    const int64_t n = a.shape.rows, cut = recursion_cut(n, s->block);
    const struct half upper = half_of(a, b, 0, cut), lower = half_of(a, b, cut, n - cut);

    return s->lower ? (struct halves){ upper, lower } : (struct halves){ lower, upper };
}

static struct view a21_of(struct view a, struct halves h)
{
    return view_block(a, h.second.top, h.first.top, h.second.rows, h.first.rows);
}

/* The `count` rows of a half that lie nearest the other half, or all of them. */
static struct half nearest_rows(struct view a, struct view b, struct half half, int64_t count)
{
    const int64_t rows = min64(half.rows, count);

    return half_of(a, b, half.top == 0 ? half.rows - rows : half.top, rows);
}

/* x2 -= A21 x1. A band reaches only the corner of A21 that is next to the diagonal. */
static void update_vector(const struct blocking *s, struct view a, struct view x, struct halves h)
{
    const int64_t reach = s->lower ? a.shape.below : a.shape.above;
    const struct halves corner = { nearest_rows(a, x, h.first, reach),
                                   nearest_rows(a, x, h.second, reach) };

    if (reach > 0)
        gemv(s->plan, MINUS_ONE, a21_of(a, corner), corner.first.b, ONE, corner.second.b);
}

/* The same elements with the rows in reverse order, but for the limits of the band. */
static struct view upside_down(struct view v)
{
    const int64_t last = v.shape.rows - 1;

    v.shape.offset = shape_index(&v.shape, last, 0);
    v.shape.row_step = -v.shape.row_step - v.shape.row_curve * (last + 1);
    return v;
}

/* How many columns of B one work-group takes. */
static int64_t group_columns(const struct blocking *s, struct view b)
{
    const int *v = s->program.key.tuning.value;
    const int64_t tile = v[TRIANGLE_WGS1] * v[TRIANGLE_VW], cols = b.shape.cols;
    const int64_t filling = ceil_div(GROUPS_PER_UNIT * s->plan->device->compute_units, b.items);
    const int64_t needed = cols / ceil_div(plan_group_elements(s->plan), b.shape.rows);
    const int64_t groups = min64(ceil_div(cols, tile * v[TRIANGLE_WPT]), max64(filling, needed));

    return round_up(ceil_div(cols, groups), tile);
}

/* The kernels know lower triangles only, which an upper one becomes when read from its far end. */
static void pass_system(const struct blocking *s, struct scalar alpha, struct view a, struct view b)
{
    if (!s->lower) {
        const int64_t above = a.shape.above;

        a = view_transposed(upside_down(view_transposed(upside_down(a))));
        a.shape.below = above;
        a.shape.above = 0;
        b = upside_down(b);
    }
    pass_scalar(s->plan, alpha);
    pass_view(s->plan, a);
    pass_view(s->plan, b);
}

static void launch_block(const struct blocking *s, const char *kernel, struct scalar alpha,
                         struct view a, struct view b)
{
    const int *v = s->program.key.tuning.value;
    const int64_t columns = group_columns(s, b);
    const struct grid grid = { { ceil_div(b.shape.cols, columns), b.items },
                               { v[TRIANGLE_WGS1], v[TRIANGLE_WGS2] } };

    /* For its arithmetic, each element of B counts as if it were read several times more. */
    const struct cost cost = { .bytes = 8 * plan_traffic(s->plan, b),
                               .steps = (double)a.shape.rows };

    plan_launch(s->plan, &s->program, kernel, grid, cost);
    pass_system(s, alpha, a, b);
    if (!s->is_vector)
        pass_long(s->plan, columns);
}

/* The second launch does nothing, unless the groups of the first give up waiting for each other. */
static void launch_substitution(const struct blocking *s, struct scalar alpha, struct view a,
                                struct view b)
{
    struct plan *plan = s->plan;
    const int *v = s->program.key.tuning.value;
    const int64_t n = a.shape.rows, cols = b.shape.cols, mark = plan->workspace_used;
    const struct slots solution = empty_slots(plan, &s->program, v[SUBSTITUTION_WGS], n * cols);
    const struct cost cost = { .bytes = plan_traffic(plan, a) * (double)cols,
                               .steps = (double)n / 2 };

    for (int is_repeat = 0; is_repeat < 2; is_repeat++) {
        const int64_t groups = is_repeat ? 1
                                         : min64(ceil_div(n, v[SUBSTITUTION_BLOCK]),
                                                 plan->device->compute_units / cols);

        plan_launch(plan, &s->program, "substitute",
                    (struct grid){ { groups, cols }, { v[SUBSTITUTION_WGS], 1 } },
                    is_repeat ? (struct cost){ 0 } : cost);
        pass_system(s, alpha, a, b);
        pass_view(plan, solution.values);
        pass_view(plan, solution.state);
        pass_int(plan, (int)groups);
        pass_int(plan, is_repeat);
    }
    plan->workspace_used = mark;
}

/* Changes to the substitution kernel, if that suits the device and the problem. */
static bool choose_substitution(struct blocking *s, struct view a, struct view b)
{
    const struct shape *t = &a.shape;
    const struct program_choice program =
        plan_program(s->plan, FAMILY_SUBSTITUTION, size_class_of((double)t->rows * t->rows), 0);

    if (!program.key.tuning.value[SUBSTITUTION_RESIDENT] ||
        t->rows <= program.key.tuning.value[SUBSTITUTION_BLOCK] ||
        b.shape.cols > min64(SUBSTITUTION_COLS, s->plan->device->compute_units) ||
        t->below + t->above < t->rows - 1 || t->row_curve || t->col_curve)
        return false;
    s->program = program;
    s->block = SUBSTITUTION_ROWS;
    return true;
}

/* B = alpha inverse(A) B. For a vector, alpha is 1. */
static void solve(const struct blocking *s, struct scalar alpha, struct view a, struct view b)
{
    if (a.shape.rows <= s->block && s->program.key.family == FAMILY_SUBSTITUTION) {
        launch_substitution(s, alpha, a, b);
    } else if (a.shape.rows <= s->block) {
        launch_block(s, s->is_vector ? "triangle_solve_vector" : "triangle_solve_matrix", alpha, a,
                     b);
    } else if (!s->plan->status) {
        const struct halves h = split(s, a, b);

        /* B1 = alpha inverse(A11) B1 */
        solve(s, alpha, h.first.a, h.first.b);

        /* B2 = alpha B2 - A21 B1 */
        if (s->is_vector)
            update_vector(s, a, b, h);
        else
            gemm(s->plan, MINUS_ONE, a21_of(a, h), h.first.b, alpha, h.second.b);

        /* B2 = inverse(A22) B2 */
        solve(s, ONE, h.second.a, h.second.b);
    }
}

void trsv(struct plan *plan, struct view a, struct view x)
{
    struct blocking s = choose_blocking(plan, a, x);

    s.is_vector = true;
    if (a.shape.below + a.shape.above < s.block)
        s.block = NARROW_BAND_ROWS;
    else if (!choose_substitution(&s, a, x))
        s.block = round_up(ceil_div(a.shape.rows, BAND_BLOCKS), s.block);
    solve(&s, ONE, a, x);
}

void trsm(struct plan *plan, struct scalar alpha, struct view a, struct view b)
{
    struct blocking s = choose_blocking(plan, a, b);

    choose_substitution(&s, a, b);
    if (scalar_is(alpha, 0))
        clear(plan, b);
    else
        solve(&s, alpha, a, b);
}

/* A batch of `count` such blocks, each `down` rows below and `across` columns after the last. */
static struct view blocks_of(struct view block, int64_t count, int64_t down, int64_t across)
{
    block.items = count;
    block.shape.item_step =
        count > 1 ? down * block.shape.row_step + across * block.shape.col_step : 0;
    return block;
}

/* B = alpha A B for `count` diagonal blocks of `side` rows, from row `top` on. `old` is as B. */
static void multiply_diagonal_blocks(const struct blocking *s, struct scalar alpha, struct view a,
                                     struct view old, struct view b, int64_t top, int64_t side,
                                     int64_t count)
{
    const struct half first = half_of(a, b, top, side);
    const int64_t mark = s->plan->workspace_used;

    if (side == 0 || count == 0)
        return;
    old = blocks_of(half_of(a, old, top, side).b, count, side, 0);
    a = blocks_of(first.a, count, side, side);
    b = blocks_of(first.b, count, side, 0);
    if (side <= s->block) {
        launch_block(s, "triangle_multiply", alpha, a, b);
    } else {
        gemm(s->plan, alpha, pack_triangle(s->plan, a), old, ZERO, b);
        correct_product(s->plan, alpha, a, old, b);
    }
    s->plan->workspace_used = mark;
}

/* Larger blocks than the triangle kernels' must be packed, which pays only with enough columns. */
static int64_t diagonal_side(const struct blocking *s, struct view b)
{
    const int64_t n = b.shape.rows, most = PACKED_BLOCKS_BYTES / precision_size(s->plan->precision);
    int64_t side = s->block;

    while (s->packs && side < min64(n, b.shape.cols) && min64(2 * side, n) <= most / n)
        side *= 2;
    return side;
}

/* B2 += alpha A21 B1 for such blocks, each split after `cut` rows. B1 is taken from `old`. */
static void add_off_diagonal_blocks(const struct blocking *s, struct scalar alpha, struct view a,
                                    struct view old, struct view b, int64_t top, int64_t side,
                                    int64_t cut, int64_t count)
{
    const int64_t cols = b.shape.cols;
    const int64_t from = s->lower ? top : top + cut, to = s->lower ? top + cut : top;
    const int64_t depth = s->lower ? cut : side - cut, rows = side - depth;

    if (side > cut && count > 0)
        gemm(s->plan, alpha, blocks_of(view_block(a, to, from, rows, depth), count, side, side),
             blocks_of(view_block(old, from, 0, depth, cols), count, side, 0), ONE,
             blocks_of(view_block(b, to, 0, rows, cols), count, side, 0));
}

/* With a copy of B no block waits for another, so all blocks of one size go as one batch. */
static void multiply_panel(const struct blocking *s, struct scalar alpha, struct view a,
                           struct view b)
{
    const int64_t n = a.shape.rows, block = diagonal_side(s, b), mark = s->plan->workspace_used;
    struct view old = b;

    if (n > s->block)
        old = b.shape.row_step == 1 ? pack(s->plan, b)
                                    : view_transposed(pack(s->plan, view_transposed(b)));
    multiply_diagonal_blocks(s, alpha, a, old, b, 0, block, n / block);
    multiply_diagonal_blocks(s, alpha, a, old, b, n - n % block, n % block, 1);
    for (int64_t cut = block, side = 2 * cut; cut < n; cut = side, side *= 2) {
        add_off_diagonal_blocks(s, alpha, a, old, b, 0, side, cut, n / side);
        add_off_diagonal_blocks(s, alpha, a, old, b, n - n % side, n % side, cut, 1);
    }
    s->plan->workspace_used = mark;
}

/* B = alpha A B, a panel of columns at a time. */
static void multiply(struct plan *plan, struct scalar alpha, struct view a, struct view b,
                     bool packs)
{
    struct blocking s = choose_blocking(plan, a, b);
    const int64_t rows = b.shape.rows, cols = b.shape.cols;
    const int64_t fitting = PANEL_BYTES / precision_size(plan->precision) / rows;
    const int64_t panel = rows <= s.block ? cols : round_up(max64(fitting, 1), PANEL_GRAIN);

    s.packs = packs;
    for (int64_t left = 0; left < cols && !plan->status; left += panel)
        multiply_panel(&s, alpha, a, view_block(b, 0, left, rows, min64(panel, cols - left)));
}

/* B = A B for a B of floats, while A holds halves. */
static void multiply_widened(struct plan *plan, struct view a, struct view b)
{
    const int64_t mark = plan->workspace_used;
    struct view wide = widen(plan, a);

    wide.shape.below = a.shape.below;
    wide.shape.above = a.shape.above;
    plan->precision = PREC_S;
    multiply(plan, ONE, wide, b, false);
    plan->precision = PREC_H;
    plan->workspace_used = mark;
}

/* Turns `sums` from B into A B. It holds floats, while A and B hold halves. */
static void sum_in_floats(const struct blocking *s, struct view a, struct view b, struct view sums)
{
    if (a.shape.rows <= s->block) {
        multiply_widened(s->plan, a, sums);
    } else if (!s->plan->status) {
        const struct halves h = split(s, a, b), wide = split(s, a, sums);

        sum_in_floats(s, h.first.a, h.first.b, wide.first.b);
        sum_in_floats(s, h.second.a, h.second.b, wide.second.b);
        gemm_into(s->plan, PREC_S, ONE, a21_of(a, h), h.first.b, ONE, wide.second.b);
    }
}

/* B = alpha A B in half precision, with each element rounded to a half only once. */
static void multiply_halves(struct plan *plan, struct scalar alpha, struct view a, struct view b)
{
    const struct blocking s = { .plan = plan, .lower = a.shape.above == 0, .block = WIDENED_BLOCK };
    const int64_t mark = plan->workspace_used;
    const struct view sums = widen(plan, b);

    sum_in_floats(&s, a, b, sums);
    if (sums.shape.row_step == 1)
        add_slices(plan, alpha, sums, ZERO, b);
    else
        add_slices(plan, alpha, view_transposed(sums), ZERO, view_transposed(b));
    plan->workspace_used = mark;
}

void trmm(struct plan *plan, struct scalar alpha, struct view a, struct view b)
{
    if (scalar_is(alpha, 0))
        clear(plan, b);
    else if (plan->precision == PREC_H)
        multiply_halves(plan, alpha, a, b);
    else
        multiply(plan, alpha, a, b, false);
}

void trmm_packed(struct plan *plan, struct scalar alpha, struct view a, struct view b)
{
    if (scalar_is(alpha, 0) || plan->precision == PREC_H || plan->device->is_cpu)
        trmm(plan, alpha, a, b);
    else
        multiply(plan, alpha, a, b, true);
}
