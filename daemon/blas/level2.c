#include "daemon/blas/level2.h"

#include "daemon/blas/scalars.h"
#include "daemon/params/vector_families.h"
#include "protocol/util/util.h"

/* One work-item adds up all the slices of a row, so more would cost more than they gain. */
enum { MAX_SLICES = 256 };

/* A work-item loads several rows at once, so fewer than this take just as long. */
enum { LEAST_ROWS = 8 };

/* How a product is spread over the device. A slice is a range of A's columns. */
struct gemv_layout {
    struct program_choice program;
    bool down;        /* the columns are contiguous; otherwise the rows are */
    int row_items;    /* the work-items that share a row */
    int64_t span;     /* the columns in a slice */
    struct grid grid; /* the second dimension counts slices */
};

static struct gemv_layout choose_layout(const struct plan *plan, const struct shape *a)
{
    const int64_t width = clamp64(a->below + a->above + 1, 1, a->cols);
    struct gemv_layout layout = {
        .program = plan_program(plan, FAMILY_GEMV, size_class_of((double)a->rows * width), 0),
        .down = a->row_step == 1 && a->row_curve == 0,
        .row_items = 1,
    };
    const int *v = layout.program.key.tuning.value;
    const int items = layout.down ? v[GEMV_WGS1] : v[GEMV_WGS3];
    int64_t height, step; /* a group's rows, and the columns that it takes at a time */

    if (layout.down) {
        height = (int64_t)items * v[GEMV_WPT1] * v[GEMV_VW];
        step = v[GEMV_COLS1];
    } else {
        while (layout.row_items < items &&
               (int64_t)layout.row_items * v[GEMV_VW] * v[GEMV_GRAIN] < width)
            layout.row_items *= 2;
        height = items / layout.row_items * v[GEMV_ROWS3];
        step = layout.row_items * v[GEMV_VW];
    }

    /* Too few rows to fill the device are cut into slices, while each keeps enough work. */
    const int64_t groups = ceil_div(a->rows, height);
    const int64_t wanted = plan->device->compute_units * v[GEMV_FILL] / (groups * items);
    const int64_t filling = min64(wanted, width / (step * v[GEMV_GRAIN]));

    /* Very long rows are cut too, so that no group runs for long. */
    const int64_t needed =
        width / ceil_div(plan_group_elements(plan), min64(max64(a->rows, LEAST_ROWS), height));
    const int64_t slices = clamp64(max64(filling, needed), 1, MAX_SLICES);

    layout.span = round_up(ceil_div(a->cols, slices), step);
    layout.grid = (struct grid){ { groups, ceil_div(a->cols, layout.span) }, { items, 1 } };
    return layout;
}

/* y has a column for each slice. `skip_zeros` is as for trmv. */
static void launch_gemv(struct plan *plan, const struct gemv_layout *layout, struct scalar alpha,
                        struct view a, struct view x, struct scalar beta, struct view y,
                        bool skip_zeros)
{
    plan_launch(
        plan, &layout->program, layout->down ? "gemv_down" : "gemv_along", layout->grid,
        (struct cost){ .bytes = plan_traffic(plan, a) * (double)ceil_div(LEAST_ROWS, a.shape.rows) +
                                plan_traffic(plan, y) });
    pass_scalar(plan, alpha);
    pass_scalar(plan, beta);
    pass_long(plan, layout->span);
    pass_view(plan, a);
    pass_view(plan, x);
    pass_view(plan, y);
    pass_int(plan, layout->down ? skip_zeros : layout->row_items);
}

/* y = alpha (the sum of the columns of `slices`) + beta y */
static void launch_merge(struct plan *plan, const struct program_choice *program,
                         struct scalar alpha, struct view slices, struct scalar beta, struct view y)
{
    const int *v = program->key.tuning.value;
    const int64_t height = v[GEMV_WGS1] * v[GEMV_WPT1];

    plan_launch(plan, program, "gemv_merge",
                (struct grid){ { ceil_div(y.shape.rows, height), 1 }, { v[GEMV_WGS1], 1 } },
                (struct cost){ .bytes = plan_traffic(plan, slices) + 2 * plan_traffic(plan, y) });
    pass_scalar(plan, alpha);
    pass_scalar(plan, beta);
    pass_long(plan, height);
    pass_view(plan, slices);
    pass_view(plan, y);
}

static struct view workspace_sums(struct plan *plan, int64_t rows, int64_t slices)
{
    return plan_workspace_items(plan, precision_widened(plan->precision), rows, slices, 1);
}

/* All of x is read before any of y is written, so here they may be the same vector. */
static void gemv_through_workspace(struct plan *plan, const struct gemv_layout *layout,
                                   struct scalar alpha, struct view a, struct view x,
                                   struct scalar beta, struct view y, bool skip_zeros)
{
    const int64_t mark = plan->workspace_used;
    const struct view slices = workspace_sums(plan, a.shape.rows, layout->grid.groups[1]);

    launch_gemv(plan, layout, ONE, a, x, ZERO, slices, skip_zeros);
    launch_merge(plan, &layout->program, alpha, slices, beta, y);
    plan->workspace_used = mark;
}

void gemv(struct plan *plan, struct scalar alpha, struct view a, struct view x, struct scalar beta,
          struct view y)
{
    const struct gemv_layout layout = choose_layout(plan, &a.shape);

    if (layout.grid.groups[1] == 1 && plan->precision != PREC_H)
        launch_gemv(plan, &layout, alpha, a, x, beta, y, false);
    else
        gemv_through_workspace(plan, &layout, alpha, a, x, beta, y, false);
}

/* The triangle that a symmetric or Hermitian matrix does not store, without the diagonal. */
static struct view mirror_image(struct view a)
{
    return view_without_diagonal(a.shape.mirror == MIRROR_HERMITIAN ? view_adjoint(a)
                                                                    : view_transposed(a));
}

/* Both triangles' sums are merged together, so that y is rounded only once. */
static void symv_in_two_passes(struct plan *plan, struct scalar alpha, struct view a, struct view x,
                               struct scalar beta, struct view y)
{
    const struct view image = mirror_image(a);
    const struct gemv_layout first = choose_layout(plan, &a.shape);
    const struct gemv_layout second = choose_layout(plan, &image.shape);
    const int64_t rows = y.shape.rows, mark = plan->workspace_used;
    const int64_t before = first.grid.groups[1], after = second.grid.groups[1];
    const struct view slices = workspace_sums(plan, rows, before + after);

    launch_gemv(plan, &first, ONE, a, x, ZERO, slices, false);
    launch_gemv(plan, &second, ONE, image, x, ZERO, view_block(slices, 0, before, rows, after),
                false);
    launch_merge(plan, &first.program, alpha, slices, beta, y);
    plan->workspace_used = mark;
}

/* For a Hermitian or real A in full storage, whose columns are contiguous. */
static void symv_by_tiles(struct plan *plan, struct scalar alpha, struct view a, struct view x,
                          struct scalar beta, struct view y)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_SYMV, a);
    const struct program_choice merger = program_for_matrix(plan, FAMILY_GEMV, a);
    const int *v = program.key.tuning.value;
    const int64_t side = ceil_div(a.shape.rows, v[SYMV_TILE]), mark = plan->workspace_used;
    const struct view slices = workspace_sums(plan, a.shape.rows, side);

    plan_launch(plan, &program, "symv_tiles",
                (struct grid){ { side * (side + 1) / 2, 1 }, { v[SYMV_WGS], 1 } },
                (struct cost){ .bytes = plan_traffic(plan, a) / 2 });
    pass_view(plan, a);
    pass_view(plan, x);
    pass_view(plan, slices);
    launch_merge(plan, &merger, alpha, slices, beta, y);
    plan->workspace_used = mark;
}

void symv(struct plan *plan, struct scalar alpha, struct view a, struct view x, struct scalar beta,
          struct view y)
{
    const struct view down = a.shape.row_step == 1 ? a : view_adjoint(a);
    const struct shape *s = &down.shape;
    const bool is_full = s->row_step == 1 && !s->row_curve && !s->col_curve &&
                         max64(s->below, s->above) >= s->rows - 1;

    if (is_full && plan->precision != PREC_H)
        symv_by_tiles(plan, alpha, down, x, beta, y);
    else
        symv_in_two_passes(plan, alpha, a, x, beta, y);
}

void scale_result(struct plan *plan, struct scalar beta, struct view y)
{
    const struct program_choice program =
        plan_program(plan, FAMILY_GEMV, size_class_of(y.shape.rows), 0);

    launch_merge(plan, &program, ONE, view_block(y, 0, 0, y.shape.rows, 0), beta, y);
}

void trmv(struct plan *plan, struct view a, struct view x, bool skip_zeros)
{
    const struct gemv_layout layout = choose_layout(plan, &a.shape);

    gemv_through_workspace(plan, &layout, ONE, a, x, ZERO, x, skip_zeros);
}

static void launch_ger(struct plan *plan, struct scalar alpha, struct view x, struct view y,
                       struct view a, bool two_terms)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_GER, a);
    const int *v = program.key.tuning.value;
    const int64_t tiles = ceil_div(a.shape.rows, v[GER_WGS1] * v[GER_WPT] * v[GER_VW]) *
                          ceil_div(a.shape.cols, v[GER_WGS2] * v[GER_WPT]);

    plan_launch(plan, &program, "ger", (struct grid){ { tiles, 1 }, { v[GER_WGS1], v[GER_WGS2] } },
                (struct cost){ .bytes = 2 * plan_traffic(plan, a) });
    pass_scalar(plan, alpha);
    pass_int(plan, two_terms);
    pass_view(plan, x);
    pass_view(plan, y);
    pass_view(plan, a);
}

void ger(struct plan *plan, struct scalar alpha, struct view x, struct view y, struct view a)
{
    launch_ger(plan, alpha, x, y, a, false);
}

void syr2(struct plan *plan, struct scalar alpha, struct view x, struct view y, struct view a)
{
    launch_ger(plan, alpha, x, y, a, true);
}
