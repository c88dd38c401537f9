#include "daemon/blas/pack.h"

#include "daemon/params/gemm_families.h"
#include "protocol/util.h"

static struct recipe recipe_for(const struct plan *plan, enum family_id family, struct shape result)
{
    return plan_recipe(plan, family, size_class_of((double)result.rows * (double)result.cols), 0);
}

/* The blocks are numbered along one dimension, since devices limit the others more tightly. */
static struct grid grid_over(struct shape result, int x, int y, int rows_each, int cols_each)
{
    const int64_t blocks =
        ceil_div(result.rows, x * rows_each) * ceil_div(result.cols, y * cols_each);

    return (struct grid){ { blocks, 1 }, { x, y } };
}

static void launch_copy(struct plan *plan, const char *kernel, struct shape result)
{
    const struct recipe recipe = recipe_for(plan, FAMILY_COPY, result);
    const int *v = recipe.tuning.value;

    plan_launch(plan, &recipe, kernel,
                grid_over(result, v[COPY_DIMX], v[COPY_DIMY], v[COPY_WPTX], v[COPY_WPTY]));
}

static void launch_transpose(struct plan *plan, struct shape result)
{
    const struct recipe recipe = recipe_for(plan, FAMILY_TRANSPOSE, result);
    const int tile = recipe.tuning.value[TRANSPOSE_TILE], each = recipe.tuning.value[TRANSPOSE_WPT];

    plan_launch(plan, &recipe, "transpose", grid_over(result, tile, tile, each, each));
}

struct view pack(struct plan *plan, struct view from)
{
    const int64_t rows = from.shape.rows, cols = from.shape.cols;
    const int64_t line = BUFFER_ALIGNMENT / precision_size(plan->precision);
    /* With an odd number of lines in each, neighbouring columns fall in different cache sets. */
    const int64_t pitch = (ceil_div(rows, line) | 1) * line;
    const struct view to = view_block(plan_scratch(plan, pitch, cols), 0, 0, rows, cols);

    if (view_is_dense(from) && from.shape.col_step == 1 && from.shape.row_step != 1)
        launch_transpose(plan, to.shape);
    else
        launch_copy(plan, "copy", to.shape);
    pass_view(plan, from);
    pass_view(plan, to);
    return to;
}

void add_slices(struct plan *plan, struct scalar alpha, struct view slices, struct scalar beta,
                struct view c)
{
    launch_copy(plan, "add_slices", c.shape);
    pass_scalar(plan, alpha);
    pass_view(plan, slices);
    pass_int(plan, (int)(slices.shape.cols / c.shape.cols));
    pass_scalar(plan, beta);
    pass_view(plan, c);
}
