#include "daemon/blas/level1.h"

#include "daemon/blas/scalars.h"
#include "daemon/params/vector_families.h"
#include "protocol/util/util.h"

/* When one work-item must do everything, a launch takes this share of a group's usual elements. */
enum { IN_ORDER_SHARE = 128 };

/* The map kernel's arguments: see enum map_operation. */
struct mapping {
    enum map_operation operation;
    struct view x, y;
    struct scalar alpha, beta, gamma, delta;
    struct view w; /* if it has any rows, x[i] stands for x[i] w[i] */
};

static void launch_map(struct plan *plan, const struct mapping *m, bool in_order)
{
    const int64_t n = m->y.shape.rows;
    const struct program_choice program = plan_program(plan, FAMILY_MAP, size_class_of(n), 0);
    const int *v = program.key.tuning.value;
    const int64_t tiles = ceil_div(n, (int64_t)v[MAP_WGS] * v[MAP_WPT] * v[MAP_VW]);
    const int64_t most =
        v[MAP_GROUPS] ? max64(v[MAP_GROUPS], n / plan_group_elements(plan)) : INT32_MAX;
    const int64_t groups = in_order ? 1 : min64(tiles, most);
    const struct cost cost = {
        .bytes = plan_traffic(plan, m->x) + 2 * plan_traffic(plan, m->y) + plan_traffic(plan, m->w),
        .steps = in_order ? (double)n : 0,
    };

    plan_launch(plan, &program, "map",
                (struct grid){ { saturated_product(groups, m->y.items), 1 }, { v[MAP_WGS], 1 } },
                cost);
    pass_int(plan, m->operation);
    pass_int(plan, in_order);
    pass_scalar(plan, m->alpha);
    pass_scalar(plan, m->beta);
    pass_scalar(plan, m->gamma);
    pass_scalar(plan, m->delta);
    pass_view(plan, m->x);
    pass_view(plan, m->y);
    pass_view(plan, m->w);
    pass_batch(plan, groups);
}

/* An output with an increment of 0 is one element, whose updates must follow one another. */
static void map(struct plan *plan, struct mapping m)
{
    const int64_t n = m.y.shape.rows, most = plan_group_elements(plan) / IN_ORDER_SHARE;

    if (m.y.shape.row_step != 0 && (!MAP_WRITES_X(m.operation) || m.x.shape.row_step != 0)) {
        launch_map(plan, &m, false);
        return;
    }
    for (int64_t top = 0; top < n && !plan->status; top += most) {
        struct mapping part = m;

        part.x = view_block(m.x, top, 0, min64(most, n - top), 1);
        part.y = view_block(m.y, top, 0, part.x.shape.rows, 1);
        if (m.w.shape.rows > 0)
            part.w = view_block(m.w, top, 0, part.x.shape.rows, 1);
        launch_map(plan, &part, true);
    }
}

void swap(struct plan *plan, struct view x, struct view y)
{
    map(plan, (struct mapping){ MAP_SWAP, x, y });
}

void copy(struct plan *plan, struct view x, struct view y)
{
    map(plan, (struct mapping){ MAP_COPY, x, y });
}

void scal(struct plan *plan, struct scalar alpha, struct view x)
{
    map(plan, (struct mapping){ MAP_SCALE, x, x, alpha });
}

void rscal(struct plan *plan, double alpha, struct view x)
{
    map(plan, (struct mapping){ MAP_SCALE_PARTS, x, x, { alpha, 0 } });
}

void axpy(struct plan *plan, struct scalar alpha, struct view x, struct view y)
{
    map(plan, (struct mapping){ MAP_AXPBY, x, y, alpha, ONE });
}

/* z = alpha x w + beta z, where a w with no rows counts as ones. */
static void scale_and_add(struct plan *plan, struct scalar alpha, struct view x, struct view w,
                          struct scalar beta, struct view z)
{
    if (scalar_is(alpha, 0))
        map(plan, (struct mapping){ scalar_is(beta, 0) ? MAP_ZERO : MAP_SCALE, z, z, beta });
    else
        map(plan, (struct mapping){ scalar_is(beta, 0) ? MAP_SCALE : MAP_AXPBY, x, z, alpha, beta,
                                    .w = w });
}

void axpby(struct plan *plan, struct scalar alpha, struct view x, struct scalar beta, struct view y)
{
    scale_and_add(plan, alpha, x, (struct view){ .buffer = x.buffer }, beta, y);
}

void had(struct plan *plan, struct scalar alpha, struct view x, struct view y, struct scalar beta,
         struct view z)
{
    scale_and_add(plan, alpha, x, y, beta, z);
}

void rotate(struct plan *plan, struct view x, struct view y, double h11, double h12, double h21,
            double h22)
{
    map(plan, (struct mapping){ MAP_ROTATE, x, y, .gamma.re = h11, .delta.re = h12, .alpha.re = h21,
                                .beta.re = h22 });
}

/* dsdot and sdsdot use the double program, so that the float one needs no doubles to build. */
static struct program_choice reduction_program(const struct plan *plan, enum reduction reduction,
                                               enum size_class size)
{
    const enum precision precision =
        reduction == REDUCE_DSDOT || reduction == REDUCE_SDSDOT ? PREC_D : plan->precision;

    return (struct program_choice){
        { FAMILY_REDUCE, precision, 0, plan->params->tuning[FAMILY_REDUCE][precision][size] }, size
    };
}

/* The arguments with which both reduction kernels begin. */
static void pass_outputs(struct plan *plan, enum reduction reduction, double addend,
                         struct view result, int64_t partials)
{
    pass_int(plan, reduction);
    pass_real(plan, addend);
    pass_buffer(plan, result.buffer);
    pass_long(plan, result.shape.offset);
    pass_buffer(plan, BUFFER_WORKSPACE);
    pass_long(plan, partials);
}

/* Each group reduces a span of x to a partial result, and then one group reduces those. */
void reduce(struct plan *plan, enum reduction reduction, struct view x, struct view y,
            double addend, struct view result)
{
    const int64_t n = x.shape.rows, mark = plan->workspace_used;
    const struct program_choice program = reduction_program(plan, reduction, size_class_of(n));
    const int *v = program.key.tuning.value;
    const int64_t stride = (int64_t)v[REDUCE_WGS1] * v[REDUCE_VW];
    const int64_t filling = ceil_div(plan->device->compute_units * v[REDUCE_FILL], v[REDUCE_WGS1]);
    const int64_t wanted = max64(filling, n / plan_group_elements(plan));
    const int64_t span = stride * max64(v[REDUCE_GRAIN], ceil_div(max64(n, 1), stride * wanted));
    const int64_t groups = max64(ceil_div(n, span), 1);
    const int64_t partials = groups > 1 ? plan_workspace_bytes(plan, groups * PARTIAL_BYTES) : 0;

    plan_launch(plan, &program, "reduce_spans",
                (struct grid){ { groups, 1 }, { v[REDUCE_WGS1], 1 } },
                (struct cost){ .bytes = plan_traffic(plan, x) + plan_traffic(plan, y) });
    pass_outputs(plan, reduction, addend, result, partials);
    pass_long(plan, span);
    pass_view(plan, x);
    pass_view(plan, y);
    if (groups > 1) {
        plan_launch(plan, &program, "reduce_partials",
                    (struct grid){ { 1, 1 }, { v[REDUCE_WGS2], 1 } },
                    (struct cost){ .steps = (double)groups / v[REDUCE_WGS2] });
        pass_outputs(plan, reduction, addend, result, partials);
        pass_long(plan, groups);
    }
    plan->workspace_used = mark;
}
