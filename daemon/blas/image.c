#include "daemon/blas/image.h"

#include "daemon/blas/gemm.h"
#include "daemon/blas/scalars.h"
#include "daemon/params/vector_families.h"
#include "protocol/util/util.h"

/* The columns of as many images as fit in this are formed at a time. */
#define CPU_COLUMN_BYTES (16 * MIB)
#define GPU_COLUMN_BYTES (256 * MIB)

/* In im2col a work-group takes at most this many taps, so that it does not run for long. */
enum { GROUP_TAPS = 1023 };

/* The image kernels' index arithmetic takes about as long as moving their data this many times. */
enum { TRAFFIC_FACTOR = 4 };

/* `output` is the one of the two views that the kernel writes. */
static void launch_image(struct plan *plan, const char *kernel, const struct geometry *g,
                         struct view image, struct view columns, struct view output,
                         int64_t tap_blocks)
{
    const double elements =
        (double)columns.shape.rows * (double)columns.shape.cols * (double)columns.items;
    const struct program_choice program =
        plan_program(plan, FAMILY_IMAGE, size_class_of(elements), 0);
    const int *v = program.key.tuning.value;
    const int64_t spans = ceil_div(output.shape.rows, v[IMAGE_WGS] * v[IMAGE_WPT]);
    const int64_t groups = saturated_product(spans, g->channels * columns.items);
    const double bytes = plan_traffic(plan, image) + plan_traffic(plan, columns);

    plan_launch(plan, &program, kernel,
                (struct grid){ { groups, tap_blocks }, { v[IMAGE_WGS], 1 } },
                (struct cost){ .bytes = TRAFFIC_FACTOR * bytes });
    pass_bytes(plan, g, sizeof *g);
    pass_int(plan, (int)spans);
    pass_view(plan, image);
    pass_view(plan, columns);
}

void im2col(struct plan *plan, struct geometry geometry, struct view image, struct view columns)
{
    struct axis *x = &geometry.x, *y = &geometry.y;

    x->group_taps = (int)min64(x->taps, GROUP_TAPS);
    y->group_taps = GROUP_TAPS / x->group_taps;
    launch_image(plan, "im2col", &geometry, image, columns, columns,
                 ceil_div(x->taps, x->group_taps) * ceil_div(y->taps, y->group_taps));
}

/* The extended Euclidean algorithm. Each remainder is its factor times dilation, modulo stride. */
static void find_periods(struct axis *axis)
{
    int remainder = axis->stride, next = axis->dilation;
    int factor = 0, next_factor = 1;

    while (next != 0) {
        const int quotient = remainder / next;
        const int rest = remainder % next, rest_factor = factor - quotient * next_factor;

        remainder = next;
        factor = next_factor;
        next = rest;
        next_factor = rest_factor;
    }
    axis->divisor = remainder;
    axis->tap_period = axis->stride / remainder;
    axis->position_period = axis->dilation / remainder;
    axis->inverse = factor < 0 ? factor + axis->tap_period : factor;
}

void col2im(struct plan *plan, struct geometry geometry, struct view columns, struct view image)
{
    find_periods(&geometry.x);
    find_periods(&geometry.y);
    launch_image(plan, "col2im", &geometry, image, columns, image, 1);
}

/* Whether each position has one tap, which lies on the pixel of the same number. */
static bool is_identity(const struct axis *axis)
{
    return axis->taps == 1 && axis->stride == 1 && axis->pad == 0;
}

static struct view some_items(struct view v, int64_t first, int64_t count)
{
    v.shape.offset += first * v.shape.item_step;
    v.items = count;
    return v;
}

void convgemm(struct plan *plan, struct geometry geometry, struct view images, struct view kernels,
              struct view results)
{
    const int64_t patches = results.shape.rows, taps = kernels.shape.rows, count = results.items;
    const int64_t room = plan->device->is_cpu ? CPU_COLUMN_BYTES : GPU_COLUMN_BYTES;
    const int64_t fitting = max64(room / precision_size(plan->precision) / patches / taps, 1);
    const int64_t share = ceil_div(count, ceil_div(count, fitting)), mark = plan->workspace_used;
    struct view columns;

    if (is_identity(&geometry.x) && is_identity(&geometry.y)) {
        gemm(plan, ONE, images, kernels, ZERO, results);
        return;
    }
    columns = plan_workspace_items(plan, plan->precision, patches, taps, share);
    for (int64_t first = 0; first < count && !plan->status; first += share) {
        columns.items = min64(share, count - first);
        im2col(plan, geometry, some_items(images, first, columns.items), columns);
        gemm(plan, ONE, columns, kernels, ZERO, some_items(results, first, columns.items));
    }
    plan->workspace_used = mark;
}
