/*
 * Large tiles are the fastest only while there are enough of them to keep every compute unit busy
 * to the end. Smaller tiles, or slices of the depth, make more groups at a price. This estimates
 * the time of each choice, counted in one unit's multiply-adds, with constants fitted on an H100.
 */
#include "daemon/blas/schedule.h"

#include <math.h>

#include "daemon/params/gemm_families.h"
#include "protocol/util.h"

static const struct class_costs {
    double product;      /* for each multiply-add */
    double extra_depth;  /* stands for filling the pipeline and writing C */
    double least_rounds; /* a small group cannot saturate a unit on its own */
} class_costs[SIZE_CLASS_COUNT] = {
    [SIZE_SMALL] = { 1.4, 44, 1.25 },
    [SIZE_MEDIUM] = { 1.08, 64, 1.25 },
    [SIZE_LARGE] = { 1, 96, 1 },
};

/* With halves the tensor cores are so fast that small tiles wait for the L2 cache. */
static const struct class_costs wgmma_costs[SIZE_CLASS_COUNT] = {
    [SIZE_SMALL] = { 0.3, 200, 1.25 },
    [SIZE_MEDIUM] = { 0.2, 250, 1.25 },
    [SIZE_LARGE] = { 0.1, 400, 1 },
};

/* Adding up the slices costs a launch, and so much for each real number in them. */
enum { MERGE_LAUNCH_COST = 1200000, MERGE_COST = 140 };

/* Slices make at most this many groups for each unit, which also bounds their scratch space. */
enum { MAX_ROUNDS = 8, LEAST_SLICE_DEPTH = 128 };

struct tiling {
    const struct class_costs *costs;
    int64_t tiles, tile_elements; /* the tiles of all the items of a batch */
    int64_t items;
};

static struct recipe core_recipe(const struct plan *plan, enum size_class size)
{
    const enum core kind = plan_recipe(plan, FAMILY_GEMM, size, 0).tuning.value[GEMM_CORE];

    return plan_recipe(
        plan, plan->precision == PREC_H ? FAMILY_GEMM_WGMMA : FAMILY_GEMM_TILED + kind, size, 0);
}

/* Small items gain from tiles no larger than they are, since a unit then holds more of them. */
static struct recipe fitted_to_items(const struct plan *plan, struct recipe recipe,
                                     const struct view *c)
{
    const int64_t sides[] = { [MMA_TILE_M] = c->shape.rows, [MMA_TILE_N] = c->shape.cols };
    struct error ignored;

    for (size_t i = 0; i < COUNT(sides) && c->items > 1 && recipe.family == FAMILY_GEMM_MMA; i++) {
        struct tuning halved = recipe.tuning;

        halved.value[i] /= 2;
        if (sides[i] <= halved.value[i] && halved.value[i] >= halved.value[MMA_WARP_M + i] &&
            !families[recipe.family]->check(&halved, recipe.precision, plan->device, &ignored))
            recipe.tuning = halved;
    }
    return recipe;
}

static struct tiling tiling_of(const struct recipe *recipe, enum size_class size,
                               const struct shape *c, int64_t items)
{
    const bool mma = recipe->family != FAMILY_GEMM_TILED; /* wgmma's tile comes first too */
    const int64_t rows = recipe->tuning.value[mma ? (int)MMA_TILE_M : TILED_MWG];
    const int64_t cols = recipe->tuning.value[mma ? (int)MMA_TILE_N : TILED_NWG];
    const int64_t down = ceil_div(c->rows, rows), across = ceil_div(c->cols, cols);

    return (struct tiling){
        .costs = &(recipe->family == FAMILY_GEMM_WGMMA ? wgmma_costs : class_costs)[size],
        .tiles =
            shape_is_cut(c) ? (down * across + max64(down, across)) / 2 : down * across * items,
        .tile_elements = rows * cols,
        .items = items,
    };
}

static double estimate(const struct plan *plan, struct tiling t, const struct shape *c,
                       int64_t depth, int64_t slices)
{
    const int64_t units = plan->device->compute_units;
    const double parts = precision_is_complex(plan->precision) ? 2 : 1;
    const double reals = parts * (double)(c->rows * c->cols * t.items) / (shape_is_cut(c) ? 2 : 1);
    const double rounds = fmax((double)ceil_div(t.tiles * slices, units), t.costs->least_rounds);
    const double group = parts * parts * (double)t.tile_elements * t.costs->product *
                         ((double)depth / (double)slices + t.costs->extra_depth);
    const double merge = MERGE_LAUNCH_COST + MERGE_COST * reals * (double)slices / (double)units;

    return rounds * group + (slices > 1 ? merge : 0);
}

/* A deep product ranks with the cube of the same work, whose tiles it can fill by slices. */
static enum size_class largest_class(const struct view *c, int64_t depth)
{
    const double elements = (double)c->shape.rows * (double)c->shape.cols * (double)c->items;
    const double side = round(cbrt(elements * (double)depth));

    return size_class_of(fmax(elements, side * side));
}

struct schedule schedule_product(const struct plan *plan, const struct view *c, int64_t depth)
{
    const enum size_class largest = largest_class(c, depth);
    struct schedule best = { core_recipe(plan, largest), 1 };
    double best_time = INFINITY;

    for (int size = (int)largest; size >= SIZE_SMALL; size--) {
        const struct recipe recipe = core_recipe(plan, size);

        if (recipe.family == FAMILY_GEMM_CPU)
            break;

        const struct tiling tiling = tiling_of(&recipe, size, &c->shape, c->items);

        for (int rounds = 0; rounds <= MAX_ROUNDS; rounds++) {
            const int64_t filling = rounds * plan->device->compute_units / tiling.tiles;
            const int64_t slices = max64(min64(filling, depth / LEAST_SLICE_DEPTH), 1);
            const double time = estimate(plan, tiling, &c->shape, depth, slices);

            if (time < best_time) {
                best_time = time;
                best = (struct schedule){ recipe, slices };
            }
        }
    }
    best.recipe = fitted_to_items(plan, best.recipe, c);
    return best;
}
