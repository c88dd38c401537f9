/* Level 1: vectors mapped element by element, or reduced to one value. */
#include "daemon/blas/batch.h"
#include "daemon/blas/handlers.h"
#include "daemon/params/vector_families.h"
#include "kernels/operations.h"
#include "protocol/util.h"

/* The map kernel's arguments: see enum map_operation. */
struct mapping {
    enum map_operation operation;
    struct view x, y;
    struct scalar alpha, beta, gamma, delta;
    struct view w; /* if it has any rows, x[i] stands for x[i] w[i] */
};

static struct scalar real_scalar(double value)
{
    return (struct scalar){ value, 0 };
}

/* A zero scalar leaves its vector unread. */
static struct mapping axpby_mapping(const struct problem *p)
{
    const struct scalar alpha = p->call->alpha, beta = p->call->beta;

    if (scalar_is(alpha, 0) && scalar_is(beta, 0))
        return (struct mapping){ MAP_ZERO, .x = p->y, .y = p->y };
    if (scalar_is(alpha, 0))
        return (struct mapping){ MAP_SCALE, .x = p->y, .y = p->y, .alpha = beta };
    return (struct mapping){ scalar_is(beta, 0) ? MAP_SCALE : MAP_AXPBY, .x = p->x, .y = p->y,
                             .alpha = alpha, .beta = beta };
}

static struct mapping had_mapping(const struct problem *p)
{
    struct mapping m = axpby_mapping(&(struct problem){ .call = p->call, .x = p->x, .y = p->z });

    if (!scalar_is(p->call->alpha, 0))
        m.w = p->y;
    return m;
}

/* The vectors change places because the reference stores x last, which shows if they are one. */
static struct mapping rot_mapping(const struct problem *p)
{
    const struct scalar c = p->call->cos, s = p->call->sin;

    return (struct mapping){ MAP_ROTATE, p->y, p->x, s, c, c, .delta = real_scalar(-s.re) };
}

/* The flag says which entries of H are given; the others are 1 or -1. */
static struct mapping rotm_mapping(const struct problem *p)
{
    const double *rotation = p->call->rotation, flag = rotation[0];
    const bool has_diagonal = flag != 0, has_off_diagonal = flag <= 0;

    return (struct mapping){
        .operation = MAP_ROTATE,
        .x = p->x,
        .y = p->y,
        .gamma = real_scalar(has_diagonal ? rotation[1] : 1),
        .alpha = real_scalar(has_off_diagonal ? rotation[2] : -1),
        .delta = real_scalar(has_off_diagonal ? rotation[3] : 1),
        .beta = real_scalar(has_diagonal ? rotation[4] : 1),
    };
}

static struct mapping mapping_of(const struct problem *p)
{
    const struct scalar alpha = p->call->alpha;

    switch (p->call->op) {
    case OP_SWAP:
        return (struct mapping){ MAP_SWAP, .x = p->x, .y = p->y };
    case OP_COPY:
        return (struct mapping){ MAP_COPY, .x = p->x, .y = p->y };
    case OP_SCAL:
        return (struct mapping){ MAP_SCALE, .x = p->x, .y = p->x, .alpha = alpha };
    case OP_RSCAL:
        return (struct mapping){ MAP_SCALE_PARTS, .x = p->x, .y = p->x, .alpha = alpha };
    case OP_AXPY:
    case OP_AXPY_BATCHED:
        return (struct mapping){ MAP_AXPBY, .x = p->x, .y = p->y, .alpha = alpha,
                                 .beta = real_scalar(1) };
    case OP_AXPBY:
        return axpby_mapping(p);
    case OP_HAD:
        return had_mapping(p);
    case OP_ROT:
        return rot_mapping(p);
    default:
        return rotm_mapping(p);
    }
}

void plan_map(struct plan *plan, const struct problem *p)
{
    const struct mapping m = mapping_of(p);
    const int64_t n = m.y.shape.rows;
    const struct recipe recipe = plan_recipe(plan, FAMILY_MAP, size_class_of(n), 0);
    const int *v = recipe.tuning.value;
    const bool writes_x = m.operation >= MAP_SWAP;
    const bool in_order = m.y.shape.row_step == 0 || (writes_x && m.x.shape.row_step == 0);
    const int64_t tiles = ceil_div(n, (int64_t)v[MAP_WGS] * v[MAP_WPT] * v[MAP_VW]);
    const int64_t groups = in_order ? 1 : min64(tiles, v[MAP_GROUPS] ? v[MAP_GROUPS] : INT32_MAX);

    plan_launch(plan, &recipe, "map",
                (struct grid){ { saturated_product(groups, m.y.items), 1 }, { v[MAP_WGS], 1 } });
    pass_int(plan, m.operation);
    pass_int(plan, in_order);
    pass_scalar(plan, m.alpha);
    pass_scalar(plan, m.beta);
    pass_scalar(plan, m.gamma);
    pass_scalar(plan, m.delta);
    pass_view(plan, m.x);
    pass_view(plan, m.y);
    pass_view(plan, m.w);
    pass_batch(plan, groups);
}

static enum reduction reduction_of(enum op op)
{
    switch (op) {
    case OP_NRM2:
        return REDUCE_NRM2;
    case OP_ASUM:
        return REDUCE_ASUM;
    case OP_IAMAX:
        return REDUCE_IAMAX;
    case OP_IAMIN:
        return REDUCE_IAMIN;
    case OP_IMAX:
        return REDUCE_IMAX;
    case OP_IMIN:
        return REDUCE_IMIN;
    case OP_SUM:
        return REDUCE_SUM;
    case OP_DSDOT:
        return REDUCE_DSDOT;
    case OP_SDSDOT:
        return REDUCE_SDSDOT;
    default:
        return REDUCE_DOT;
    }
}

/* dsdot and sdsdot use the double program, so that the float one needs no doubles to build. */
static struct recipe reduction_recipe(const struct plan *plan, enum op op, enum size_class size)
{
    const enum precision precision = op == OP_DSDOT || op == OP_SDSDOT ? PREC_D : plan->precision;

    return (struct recipe){ FAMILY_REDUCE, precision, 0,
                            plan->params->tuning[FAMILY_REDUCE][precision][size] };
}

/* The arguments with which both reduction kernels begin. */
static void pass_outputs(struct plan *plan, const struct problem *p, int64_t partials)
{
    pass_int(plan, reduction_of(p->call->op));
    pass_real(plan, p->call->alpha.re);
    pass_buffer(plan, p->result.buffer);
    pass_long(plan, p->result.shape.offset);
    pass_buffer(plan, BUFFER_SCRATCH);
    pass_long(plan, partials);
}

void plan_reduce(struct plan *plan, const struct problem *p)
{
    const enum op op = p->call->op;
    const bool is_empty = routines[op].flags & FORWARD_ONLY && p->call->incx <= 0;
    const int64_t n = is_empty ? 0 : p->x.shape.rows;
    const struct view x = view_block(p->x, 0, 0, n, 1);
    const struct recipe recipe = reduction_recipe(plan, op, size_class_of(n));
    const int *v = recipe.tuning.value;
    const int64_t stride = (int64_t)v[REDUCE_WGS1] * v[REDUCE_VW];
    const int64_t full = ceil_div(plan->device->compute_units * v[REDUCE_FILL], v[REDUCE_WGS1]);
    const int64_t span = stride * max64(v[REDUCE_GRAIN], ceil_div(max64(n, 1), stride * full));
    const int64_t groups = max64(ceil_div(n, span), 1);
    const int64_t partials = groups > 1 ? plan_scratch_bytes(plan, groups * PARTIAL_BYTES) : 0;

    plan_launch(plan, &recipe, "reduce_spans",
                (struct grid){ { groups, 1 }, { v[REDUCE_WGS1], 1 } });
    pass_outputs(plan, p, partials);
    pass_long(plan, span);
    pass_view(plan, op == OP_DOTC ? view_conjugated(x) : x);
    pass_view(plan, routine_position(&routines[op], P_Y) ? p->y : x);
    if (groups == 1)
        return;

    plan_launch(plan, &recipe, "reduce_partials", (struct grid){ { 1, 1 }, { v[REDUCE_WGS2], 1 } });
    pass_outputs(plan, p, partials);
    pass_long(plan, groups);
}
