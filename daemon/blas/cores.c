#include "daemon/blas/cores.h"

#include <math.h>

#include "daemon/blas/pack.h"
#include "daemon/blas/schedule.h"
#include "daemon/params/gemm_families.h"
#include "protocol/util/util.h"

/* The least depth for which a slice repays writing its C and reading it again. */
enum { CPU_SLICE_DEPTH = 2048 };

/* Fetching a CPU tile's operands costs about as much as this many more rows and columns. */
enum { CPU_TILE_OVERHEAD = 24 };

/* The CPU core reads B once for every MC rows. Transposing it first costs about this many reads. */
enum { CPU_GATHER_PASSES = 2 };

/*
 * A launch can be interrupted only between groups, so these limit one group's work: on a GPU its
 * depth, which takes a large tile about 0.6 ms, and on a CPU its real multiply-adds.
 */
enum { GPU_GROUP_DEPTH = 1 << 13, WGMMA_GROUP_DEPTH = 1 << 16, CPU_GROUP_PRODUCTS = 1 << 30 };

/* A CPU tile has at most about this many columns, which leaves it a useful depth in that limit. */
enum { CPU_TILE_COLS = 2048 };

/* Starting a group and writing its tile cost about as much as this much more depth. */
enum { GROUP_OVERHEAD_DEPTH = 32 };

/* An operand has a row for each row or column of C, so a row-major one is stored "by depth". */
static bool is_by_depth(struct view x)
{
    return x.shape.row_step != 1;
}

static bool has_dense_lines(struct view x)
{
    return view_is_dense(x) && (x.shape.row_step == 1 || x.shape.col_step == 1);
}

static bool is_aligned(struct view x, int64_t width)
{
    const int64_t step = is_by_depth(x) ? x.shape.row_step : x.shape.col_step;

    return x.shape.offset % width == 0 && step % width == 0 && x.shape.item_step % width == 0;
}

/* Whether each line divides into aligned runs of `width` elements, with none left over. */
static bool has_whole_runs(struct view x, int64_t width)
{
    return is_aligned(x, width) && (is_by_depth(x) ? x.shape.cols : x.shape.rows) % width == 0;
}

static unsigned orientation_variant(const struct core_launch *core)
{
    return (is_by_depth(core->a) ? VARIANT_A_BY_DEPTH : 0) |
           (is_by_depth(core->b) ? VARIANT_B_BY_DEPTH : 0);
}

static struct view tiled_operand(struct plan *plan, struct view x, struct tiled_side side,
                                 bool pack_misaligned)
{
    const bool readable = has_dense_lines(x) && (side.by_depth || !is_by_depth(x));

    return readable && (is_aligned(x, side.width) || !pack_misaligned) ? x : pack(plan, x);
}

static void prepare_tiled(struct plan *plan, struct core_launch *core)
{
    const struct tuning *tuning = &core->program.key.tuning;
    const struct tiled_side a = tiled_side_a(tuning), b = tiled_side_b(tuning);

    core->a = tiled_operand(plan, core->a, a, tuning->value[TILED_PACK]);
    core->b = tiled_operand(plan, core->b, b, tuning->value[TILED_PACK]);
    core->tile_rows = a.rows;
    core->tile_cols = b.rows;
    core->group_size = a.workers * b.workers;
    core->program.key.variant |= orientation_variant(core);
}

static void prepare_mma(struct plan *plan, struct core_launch *core)
{
    const struct tuning *tuning = &core->program.key.tuning;
    const int64_t width = 16 / precision_size(plan->precision);

    if (!has_dense_lines(core->a))
        core->a = pack(plan, core->a);
    if (!has_dense_lines(core->b))
        core->b = pack(plan, core->b);
    if (!has_whole_runs(core->a, width) || !has_whole_runs(core->b, width))
        core->program.key.variant = VARIANT_MISALIGNED;
    core->tile_rows = tuning->value[MMA_TILE_M];
    core->tile_cols = tuning->value[MMA_TILE_N];
    core->group_size = mma_group_size(tuning);
    core->program.key.variant |= orientation_variant(core);
}

static void prepare_half_core(struct plan *plan, struct core_launch *core)
{
    const struct tuning *tuning = &core->program.key.tuning;
    const bool wgmma = core->program.key.family == FAMILY_GEMM_WGMMA;
    const int64_t width = 16 / precision_size(PREC_H);

    if (!has_dense_lines(core->a) || !is_aligned(core->a, width))
        core->a = pack(plan, core->a);
    if (!has_dense_lines(core->b) || !is_aligned(core->b, width))
        core->b = pack(plan, core->b);
    core->tile_rows = tuning->value[wgmma ? (int)WGMMA_TILE_M : MMA_TILE_M];
    core->tile_cols = tuning->value[wgmma ? (int)WGMMA_TILE_N : MMA_TILE_N];
    core->group_size = wgmma ? 2 * core->tile_cols : mma_group_size(tuning);
    core->program.key.variant = orientation_variant(core);
}

/* Gives each thread `rounds` tiles or a multiple, in the shape that should finish soonest. */
static void choose_cpu_tiles(const struct plan *plan, struct core_launch *core, int64_t threads,
                             int64_t rounds)
{
    const struct tuning *tuning = &core->program.key.tuning;
    const int64_t m = core->a.shape.rows, n = core->b.shape.rows;
    const int64_t least_down = ceil_div(m, tuning->value[CPU_MC]);
    const int64_t least_across = ceil_div(n, CPU_TILE_COLS);
    int64_t across = least_across;
    double best = 0;

    do {
        const int64_t down = round_up(least_down, ceil_div(threads, across) * rounds);
        const int64_t rows = round_up(ceil_div(m, down), cpu_panel_rows(tuning, plan->precision));
        const int64_t cols = round_up(ceil_div(n, across), tuning->value[CPU_NR]);
        const double time = (double)ceil_div(ceil_div(m, rows) * ceil_div(n, cols), threads) *
                            (double)(rows + CPU_TILE_OVERHEAD) * (double)(cols + CPU_TILE_OVERHEAD);

        if (across == least_across || time < best) {
            best = time;
            core->tile_rows = rows;
            core->tile_cols = cols;
        }
        across *= 2;
    } while (across <= threads * least_across);
}

static void prepare_cpu(struct plan *plan, struct core_launch *core, struct view c)
{
    const int64_t threads = ceil_div(plan->device->compute_units, c.items);
    const bool many_passes =
        c.shape.rows > CPU_GATHER_PASSES * core->program.key.tuning.value[CPU_MC];

    if (!view_is_dense(core->a))
        core->a = pack(plan, core->a);
    if (!view_is_dense(core->b) || (core->b.shape.col_step != 1 && many_passes))
        core->b = view_transposed(pack(plan, view_transposed(core->b)));
    if (max64(c.shape.rows, c.shape.cols) <= core->program.key.tuning.value[CPU_MC])
        core->slices = clamp64(core->a.shape.cols / CPU_SLICE_DEPTH, 1, threads);
    core->group_size = 1;
    /* The kernel pairs each long row of a triangle's tiles with a short one. */
    choose_cpu_tiles(plan, core, threads / core->slices, shape_is_cut(&c.shape) ? 2 : 1);
}

static int64_t max_depth(const struct plan *plan, const struct core_launch *core)
{
    const int64_t parts = precision_is_complex(plan->precision) ? 2 : 1;

    if (core->program.key.family == FAMILY_GEMM_CPU)
        return max64(CPU_GROUP_PRODUCTS / (parts * parts * core->tile_rows * core->tile_cols), 1);
    return core->program.key.family == FAMILY_GEMM_WGMMA ? WGMMA_GROUP_DEPTH : GPU_GROUP_DEPTH;
}

/* It counts whole tiles. Half of a triangle's tiles are empty, but they are unevenly spread. */
static struct cost core_cost(const struct plan *plan, const struct core_launch *core, int64_t tiles,
                             struct view c)
{
    const double sums = (double)tiles * (double)c.items * (double)core->tile_rows *
                        (double)core->tile_cols * fmin(shape_stored_share(&c.shape) + 0.1, 1);
    const double depth = (double)core->a.shape.cols * shape_stored_share(&core->a.shape) *
                         shape_stored_share(&core->b.shape);

    return (struct cost){
        .flops =
            (precision_is_complex(plan->precision) ? 8 : 2) * sums * (depth + GROUP_OVERHEAD_DEPTH),
        .bytes = plan_traffic(plan, core->a) + plan_traffic(plan, core->b) + plan_traffic(plan, c),
    };
}

static struct core_launch prepare_widened(struct plan *plan, struct view a, struct view b,
                                          struct view c)
{
    struct core_launch core;

    a = widen(plan, a);
    b = widen(plan, b);
    plan->precision = PREC_S;
    core = prepare_core(plan, a, b, c);
    plan->precision = PREC_H;
    return core;
}

struct core_launch prepare_core(struct plan *plan, struct view a, struct view b, struct view c)
{
    const struct schedule schedule = schedule_product(plan, &c, a.shape.cols);
    struct core_launch core = {
        .program = schedule.program,
        .a = a,
        .b = b,
        .slices = schedule.slices,
    };
    const enum family_id family = core.program.key.family;

    if (plan->precision == PREC_H && !(has_half_core(plan->device, family) &&
                                       core.program.key.tuning.value[half_core_switch(family)]))
        return prepare_widened(plan, a, b, c);
    if (family_is_half_core(family))
        prepare_half_core(plan, &core);
    else if (family == FAMILY_GEMM_MMA)
        prepare_mma(plan, &core);
    else if (family == FAMILY_GEMM_CPU)
        prepare_cpu(plan, &core, c);
    else
        prepare_tiled(plan, &core);
    core.max_depth = max_depth(plan, &core);
    return core;
}

void launch_core(struct plan *plan, const struct core_launch *core, int slice_depth,
                 struct scalar alpha, struct scalar beta, struct view c)
{
    const int64_t tiles =
        ceil_div(c.shape.rows, core->tile_rows) * ceil_div(c.shape.cols, core->tile_cols);
    const struct grid grid = {
        .groups = { tiles * c.items, ceil_div(core->a.shape.cols, slice_depth) },
        .group_size = { core->group_size, 1 },
    };

    plan_launch(plan, &core->program, "gemm", grid, core_cost(plan, core, tiles, c));
    pass_scalar(plan, alpha);
    pass_view(plan, core->a);
    pass_view(plan, core->b);
    pass_scalar(plan, beta);
    pass_view(plan, c);
    pass_int(plan, slice_depth);
    pass_batch(plan, tiles);
    if (family_is_half_core(core->program.key.family))
        pass_int(plan, c.buffer == BUFFER_WORKSPACE);
    if (core->program.key.family == FAMILY_GEMM_CPU) {
        pass_int(plan, (int)core->tile_rows);
        pass_long(plan, core->tile_cols);
    }
}
