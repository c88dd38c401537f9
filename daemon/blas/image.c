/* im2col, col2im, and convolution as a batch of products with the images' columns. */
#include "daemon/blas/handlers.h"
#include "daemon/blas/multiply.h"
#include "daemon/params/vector_families.h"
#include "kernels/geometry.h"
#include "protocol/util.h"

/* The columns of as many images as fit in this are formed at a time. */
#define CPU_COLUMN_BYTES (16 * MIB)
#define GPU_COLUMN_BYTES (256 * MIB)

static struct geometry geometry_of(const struct call *c)
{
    return (struct geometry){
        .y = { c->height, c->kernel_h, c->pad_h, c->stride_h, c->dilation_h,
               call_positions(c, P_HEIGHT) },
        .x = { c->width, c->kernel_w, c->pad_w, c->stride_w, c->dilation_w,
               call_positions(c, P_WIDTH) },
        .channels = c->channels,
        .flipped = c->mode == BLASD_CONVOLUTION,
    };
}

static void launch_image(struct plan *plan, const struct call *call, struct view image,
                         struct view columns)
{
    const bool folds = call->op == OP_COL2IM;
    const struct geometry geometry = geometry_of(call);
    const double elements =
        (double)columns.shape.rows * (double)columns.shape.cols * (double)columns.items;
    const struct recipe recipe = plan_recipe(plan, FAMILY_IMAGE, size_class_of(elements), 0);
    const int *v = recipe.tuning.value;
    const int64_t spans =
        ceil_div((folds ? image : columns).shape.rows, v[IMAGE_WGS] * v[IMAGE_WPT]);
    const int64_t groups = saturated_product(spans, call->channels * columns.items);

    plan_launch(plan, &recipe, folds ? "col2im" : "im2col",
                (struct grid){ { groups, 1 }, { v[IMAGE_WGS], 1 } });
    pass_bytes(plan, &geometry, sizeof geometry);
    pass_int(plan, (int)spans);
    pass_view(plan, image);
    pass_view(plan, columns);
}

void plan_im2col(struct plan *plan, const struct problem *p)
{
    launch_image(plan, p->call, p->a, p->b);
}

void plan_col2im(struct plan *plan, const struct problem *p)
{
    launch_image(plan, p->call, p->b, p->a);
}

static bool images_are_their_columns(const struct call *c)
{
    return c->kernel_h * c->kernel_w == 1 && c->stride_h * c->stride_w == 1 &&
           c->pad_h + c->pad_w == 0;
}

static struct view some_items(struct view v, int64_t first, int64_t count)
{
    v.shape.offset += first * v.shape.item_step;
    v.items = count;
    return v;
}

void plan_convgemm(struct plan *plan, const struct problem *p)
{
    const struct scalar zero = { 0, 0 }, one = { 1, 0 };
    const int64_t patches = p->c.shape.rows, taps = p->b.shape.rows, images = p->c.items;
    const int64_t room = plan->device->is_cpu ? CPU_COLUMN_BYTES : GPU_COLUMN_BYTES;
    const int64_t fitting = max64(room / precision_size(plan->precision) / patches / taps, 1);
    const int64_t share = ceil_div(images, min64(ceil_div(images, fitting), MAX_PLAN_LAUNCHES / 8));
    struct view columns;

    if (images_are_their_columns(p->call)) {
        multiply(plan, one, p->a, p->b, zero, p->c);
        return;
    }
    columns = plan_scratch_items(plan, plan->precision, patches, taps, share);
    for (int64_t first = 0; first < images && !plan->status; first += share) {
        columns.items = min64(share, images - first);
        launch_image(plan, p->call, some_items(p->a, first, columns.items), columns);
        multiply(plan, one, columns, p->b, zero, some_items(p->c, first, columns.items));
    }
}
