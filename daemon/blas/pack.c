#include "daemon/blas/pack.h"

#include <math.h>

#include "daemon/blas/scalars.h"
#include "daemon/params/gemm_families.h"
#include "protocol/util/util.h"

/* The blocks are numbered along one dimension, since devices limit the others more tightly. */
static struct grid grid_over(struct view result, int x, int y, int rows_each, int cols_each)
{
    const int64_t blocks =
        ceil_div(result.shape.rows, x * rows_each) * ceil_div(result.shape.cols, y * cols_each);

    return (struct grid){ { saturated_product(blocks, result.items), 1 }, { x, y } };
}

/* A group walks all of its block of `elements`, even if the matrix is too thin to fill it. */
static struct cost copy_cost(const struct plan *plan, struct view from, struct grid grid,
                             int64_t elements)
{
    const double blocks =
        (double)grid.groups[0] * (double)(elements * precision_size(plan->precision));

    return (struct cost){ .bytes = fmax(plan_traffic(plan, from), blocks) + blocks };
}

/* Returns the number of groups for each item. */
static int64_t launch_copy(struct plan *plan, const char *kernel, struct view from,
                           struct view result)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_COPY, result);
    const int *v = program.key.tuning.value;
    const struct grid grid =
        grid_over(result, v[COPY_DIMX], v[COPY_DIMY], v[COPY_WPTX], v[COPY_WPTY]);

    plan_launch(plan, &program, kernel, grid,
                copy_cost(plan, from, grid,
                          (int64_t)v[COPY_DIMX] * v[COPY_DIMY] * v[COPY_WPTX] * v[COPY_WPTY]));
    return grid.groups[0] / result.items;
}

static void launch_transpose(struct plan *plan, struct view result)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_TRANSPOSE, result);
    const int tile = program.key.tuning.value[TRANSPOSE_TILE],
              each = program.key.tuning.value[TRANSPOSE_WPT];
    const struct grid grid = grid_over(result, tile, tile, each, each);

    plan_launch(plan, &program, "transpose", grid,
                copy_cost(plan, result, grid, (int64_t)tile * tile * each * each));
}

static void pass_copy(struct plan *plan, struct scalar alpha, struct view from, struct view to)
{
    pass_scalar(plan, alpha);
    pass_view(plan, from);
    pass_view(plan, to);
}

static void copy_with(struct plan *plan, const char *kernel, struct scalar alpha, struct view from,
                      struct view to)
{
    const int64_t blocks = launch_copy(plan, kernel, from, to);

    pass_copy(plan, alpha, from, to);
    pass_batch(plan, blocks);
}

void copy_scaled(struct plan *plan, struct scalar alpha, struct view from, struct view to)
{
    const bool is_batch = from.items > 1 || from.shape.item_list;

    if (view_is_dense(from) && from.shape.col_step == 1 && from.shape.row_step != 1 && !is_batch) {
        launch_transpose(plan, to);
        pass_copy(plan, alpha, from, to);
    } else {
        copy_with(plan, "copy", alpha, from, to);
    }
}

static struct view workspace_for(struct plan *plan, enum precision precision, struct view from)
{
    const int64_t rows = from.shape.rows, cols = from.shape.cols;
    const int64_t line = BUFFER_ALIGNMENT / precision_size(precision);
    /* With an odd number of lines in each, neighbouring columns fall in different cache sets. */
    const int64_t pitch = from.items > 1 ? rows : (ceil_div(rows, line) | 1) * line;

    return view_block(plan_workspace_items(plan, precision, pitch, cols, from.items), 0, 0, rows,
                      cols);
}

static struct view zero_filled_like(struct view copy, struct view triangle)
{
    copy.shape.below = triangle.shape.below;
    copy.shape.above = triangle.shape.above;
    copy.is_zero_filled = true;
    return copy;
}

struct view pack(struct plan *plan, struct view from)
{
    const struct view to = workspace_for(plan, plan->precision, from);

    copy_scaled(plan, ONE, from, to);
    return from.is_zero_filled ? zero_filled_like(to, from) : to;
}

struct view pack_triangle(struct plan *plan, struct view from)
{
    if (from.shape.row_step != 1 && from.shape.col_step == 1)
        return view_transposed(pack_triangle(plan, view_transposed(from)));
    return zero_filled_like(pack(plan, from), from);
}

struct view widen(struct plan *plan, struct view from)
{
    struct view to;

    if (from.shape.row_step != 1 && from.shape.col_step == 1)
        return view_transposed(widen(plan, view_transposed(from)));
    to = workspace_for(plan, PREC_S, from);
    copy_with(plan, "widen", ONE, from, to);
    return to;
}

void add_slices(struct plan *plan, struct scalar alpha, struct view slices, struct scalar beta,
                struct view c)
{
    const int64_t blocks = launch_copy(plan, "add_slices", slices, c);

    pass_scalar(plan, alpha);
    pass_view(plan, slices);
    pass_int(plan, (int)(slices.shape.cols / c.shape.cols));
    pass_scalar(plan, beta);
    pass_view(plan, c);
    pass_batch(plan, blocks);
}

void correct_product(struct plan *plan, struct scalar alpha, struct view a, struct view b,
                     struct view c)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_COPY, c);
    const int *v = program.key.tuning.value;
    const struct grid grid = { { ceil_div(c.shape.cols, v[COPY_DIMY]), c.items },
                               { v[COPY_DIMX], v[COPY_DIMY] } };

    plan_launch(plan, &program, "correct_product", grid, (struct cost){ 0 });
    pass_copy(plan, alpha, a, b);
    pass_view(plan, c);
}

void clear(struct plan *plan, struct view c)
{
    if (c.shape.row_step != 1)
        c = view_transposed(c);
    add_slices(plan, ZERO, view_block(c, 0, 0, 0, 0), ZERO, c);
}
