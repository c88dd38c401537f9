/* Level 2: matrix-vector products, rank updates and copies. The solvers are in triangular.c. */
#include "daemon/blas/handlers.h"
#include "daemon/blas/matvec.h"
#include "daemon/blas/pack.h"
#include "daemon/params/vector_families.h"
#include "protocol/util.h"

/* One item adds up all the slices of a row, so more would cost more than they gain. */
enum { MAX_SLICES = 256 };

static const struct scalar zero = { 0, 0 }, one = { 1, 0 };

/* How a product is spread over the device. */
struct walk {
    struct recipe recipe;
    bool down; /* the columns are contiguous; otherwise the rows are */
    int team;  /* items that share a row */
    int64_t span;
    struct grid grid; /* the second dimension counts slices of `span` columns */
};

static struct walk choose_walk(const struct plan *plan, const struct shape *a)
{
    const int64_t width = clamp64(a->below + a->above + 1, 1, a->cols);
    struct walk walk = {
        .recipe = plan_recipe(plan, FAMILY_GEMV, size_class_of((double)a->rows * width), 0),
        .down = a->row_step == 1 && a->row_curve == 0,
        .team = 1,
    };
    const int *v = walk.recipe.tuning.value;
    const int items = walk.down ? v[GEMV_WGS1] : v[GEMV_WGS3];
    int64_t height, step; /* a group's rows, and the columns that it takes at a time */

    if (walk.down) {
        height = (int64_t)items * v[GEMV_WPT1] * v[GEMV_VW];
        step = v[GEMV_COLS1];
    } else {
        while (walk.team < items && (int64_t)walk.team * v[GEMV_VW] * v[GEMV_GRAIN] < width)
            walk.team *= 2;
        height = items / walk.team * v[GEMV_ROWS3];
        step = walk.team * v[GEMV_VW];
    }

    /* Too few rows to fill the device are cut into slices, while each keeps enough work. */
    const int64_t groups = ceil_div(a->rows, height);
    const int64_t wanted = plan->device->compute_units * v[GEMV_FILL] / (groups * items);
    const int64_t slices = clamp64(min64(wanted, width / (step * v[GEMV_GRAIN])), 1, MAX_SLICES);

    walk.span = round_up(ceil_div(a->cols, slices), step);
    walk.grid = (struct grid){ { groups, ceil_div(a->cols, walk.span) }, { items, 1 } };
    return walk;
}

/*
 * y has a column for each slice. With `skip_zeros`, which needs contiguous columns, a zero in x
 * hides its column of A.
 */
static void launch_walk(struct plan *plan, const struct walk *walk, struct scalar alpha,
                        struct view a, struct view x, struct scalar beta, struct view y,
                        bool skip_zeros)
{
    plan_launch(plan, &walk->recipe, walk->down ? "gemv_down" : "gemv_along", walk->grid);
    pass_scalar(plan, alpha);
    pass_scalar(plan, beta);
    pass_long(plan, walk->span);
    pass_view(plan, a);
    pass_view(plan, x);
    pass_view(plan, y);
    pass_int(plan, walk->down ? skip_zeros : walk->team);
}

/* y = alpha (the sum of the columns of `slices`) + beta y */
static void launch_merge(struct plan *plan, const struct recipe *recipe, struct scalar alpha,
                         struct view slices, struct scalar beta, struct view y)
{
    const int *v = recipe->tuning.value;
    const int64_t height = v[GEMV_WGS1] * v[GEMV_WPT1];

    plan_launch(plan, recipe, "gemv_merge",
                (struct grid){ { ceil_div(y.shape.rows, height), 1 }, { v[GEMV_WGS1], 1 } });
    pass_scalar(plan, alpha);
    pass_scalar(plan, beta);
    pass_long(plan, height);
    pass_view(plan, slices);
    pass_view(plan, y);
}

static struct view scratch_sums(struct plan *plan, int64_t rows, int64_t slices)
{
    return plan_scratch_items(plan, precision_widened(plan->precision), rows, slices, 1);
}

/* All of x is read before any of y is written, so here they may be one. */
static void walk_through_scratch(struct plan *plan, const struct walk *walk, struct scalar alpha,
                                 struct view a, struct view x, struct scalar beta, struct view y,
                                 bool skip_zeros)
{
    const int64_t mark = plan->scratch_used;
    const struct view slices = scratch_sums(plan, a.shape.rows, walk->grid.groups[1]);

    launch_walk(plan, walk, one, a, x, zero, slices, skip_zeros);
    launch_merge(plan, &walk->recipe, alpha, slices, beta, y);
    plan->scratch_used = mark;
}

void matvec(struct plan *plan, struct scalar alpha, struct view a, struct view x,
            struct scalar beta, struct view y)
{
    const struct walk walk = choose_walk(plan, &a.shape);

    if (walk.grid.groups[1] == 1 && plan->precision != PREC_H)
        launch_walk(plan, &walk, alpha, a, x, beta, y, false);
    else
        walk_through_scratch(plan, &walk, alpha, a, x, beta, y, false);
}

/* The triangle that a symmetric or Hermitian matrix does not store, without the diagonal. */
static struct view mirror_image(struct view a)
{
    struct view image = view_transposed(a);

    if (a.shape.mirror == MIRROR_HERMITIAN)
        image = view_conjugated(image);
    image.shape.mirror = MIRROR_NONE;
    if (image.shape.below == 0)
        image.shape.below = -1;
    else
        image.shape.above = -1;
    return image;
}

/* Both triangles' sums are merged together, so that y is rounded only once. */
static void mirrored_matvec(struct plan *plan, const struct problem *p)
{
    const struct view image = mirror_image(p->a);
    const struct walk first = choose_walk(plan, &p->a.shape),
                      second = choose_walk(plan, &image.shape);
    const int64_t rows = p->y.shape.rows, before = first.grid.groups[1],
                  after = second.grid.groups[1];
    const struct view slices = scratch_sums(plan, rows, before + after);

    launch_walk(plan, &first, one, p->a, p->x, zero, slices, false);
    launch_walk(plan, &second, one, image, p->x, zero, view_block(slices, 0, before, rows, after),
                false);
    launch_merge(plan, &first.recipe, p->call->alpha, slices, p->call->beta, p->y);
}

/* The elements of y to which alpha times a sum is added. A band may end before the last row. */
static int64_t rows_reached(const struct problem *p)
{
    const struct shape *a = &p->a.shape;

    if (scalar_is(p->call->alpha, 0))
        return 0;
    return reference_goes_by_columns(p->call) ? min64(a->rows, a->cols + a->below) : a->rows;
}

void plan_matvec(struct plan *plan, const struct problem *p)
{
    const struct scalar alpha = p->call->alpha, beta = p->call->beta;
    const int64_t rows = rows_reached(p), rest = p->y.shape.rows - rows;

    if (rows > 0 && p->a.shape.mirror != MIRROR_NONE)
        mirrored_matvec(plan, p);
    else if (rows > 0)
        matvec(plan, alpha, view_block(p->a, 0, 0, rows, p->a.shape.cols), p->x, beta,
               view_block(p->y, 0, 0, rows, 1));
    if (rest > 0) {
        const struct recipe recipe = plan_recipe(plan, FAMILY_GEMV, size_class_of(rest), 0);
        const struct view y = view_block(p->y, rows, 0, rest, 1);

        launch_merge(plan, &recipe, one, view_block(y, 0, 0, rest, 0), beta, y);
    }
}

void plan_triangular_matvec(struct plan *plan, const struct problem *p)
{
    const struct walk walk = choose_walk(plan, &p->a.shape);

    walk_through_scratch(plan, &walk, one, p->a, p->x, zero, p->x,
                         reference_goes_by_columns(p->call));
}

void plan_rank_update(struct plan *plan, const struct problem *p)
{
    const struct call *call = p->call;
    const bool has_y = routine_position(&routines[call->op], P_Y) != 0;
    const bool conjugates = call->op == OP_GERC || p->a.shape.mirror == MIRROR_HERMITIAN;
    const struct view y = has_y ? p->y : p->x;
    const struct view right = conjugates ? view_conjugated(y) : y;

    /* The kernel needs contiguous columns, so a row-major update is transposed. */
    const bool transpose = call->layout == BLASD_ROW_MAJOR;
    const struct view a = transpose ? view_transposed(p->a) : p->a;

    const enum size_class size = size_class_of((double)a.shape.rows * a.shape.cols);
    const struct recipe recipe = plan_recipe(plan, FAMILY_GER, size, 0);
    const int *v = recipe.tuning.value;
    const int64_t tiles = ceil_div(a.shape.rows, v[GER_WGS1] * v[GER_WPT] * v[GER_VW]) *
                          ceil_div(a.shape.cols, v[GER_WGS2] * v[GER_WPT]);

    plan_launch(plan, &recipe, "ger", (struct grid){ { tiles, 1 }, { v[GER_WGS1], v[GER_WGS2] } });
    pass_scalar(plan, call->alpha);
    pass_int(plan, has_y && a.shape.mirror != MIRROR_NONE);
    pass_view(plan, transpose ? right : p->x);
    pass_view(plan, transpose ? p->x : right);
    pass_view(plan, a);
}

void plan_omatcopy(struct plan *plan, const struct problem *p)
{
    const bool transpose = p->call->layout == BLASD_ROW_MAJOR;
    const struct view a = transpose ? view_transposed(p->a) : p->a;
    const struct view b = transpose ? view_transposed(p->b) : p->b;

    if (scalar_is(p->call->alpha, 0))
        add_slices(plan, zero, view_block(b, 0, 0, 0, 0), zero, b);
    else
        copy_scaled(plan, p->call->alpha, a, b);
}
