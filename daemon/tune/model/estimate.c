#include "daemon/tune/model/estimate.h"

#include <math.h>

#include "protocol/util/util.h"

/* For addresses and counters, beside the data. */
enum { BASE_REGISTERS = 32 };

/* What a slice of the L2 cache, and a load unit, deliver in a cycle. */
enum { SLICE_BYTES = 32, LOAD_BYTES = 4 };

/* A kernel that is bound by memory has enough loads in flight from this occupancy on. */
static const double ENOUGH_OCCUPANCY = 0.25;

/* A CPU emulates a group of several items with loops, which barriers cut into pieces. */
static const double CPU_GROUP_COST = 0.7, CPU_BARRIER_COST = 0.1;

struct estimate_input {
    const struct gpu *gpu;
    const struct program_key *key;
    struct work_layout work_layout;
    int64_t m, n, k;
};

/* The least value of one of the device's limits at which the family's own rules still hold. */
static int64_t least_limit(const struct program_key *key, struct device_info *device,
                           int64_t *limit)
{
    const struct family *family = families[key->family];
    const int64_t actual = *limit;
    int64_t low = 0, high = actual;
    struct error ignored;

    while (low < high && family->check) {
        *limit = low + (high - low) / 2;
        if (family->check(&key->tuning, key->precision, device, &ignored))
            low = *limit + 1;
        else
            high = *limit;
    }
    *limit = actual;
    return low;
}

static double parts_of(const struct estimate_input *s)
{
    return precision_is_complex(s->key->precision) ? 2 : 1;
}

static double size_of(const struct estimate_input *s)
{
    return (double)precision_size(s->key->precision);
}

/* What is left of the speed once the registers beyond `room` have gone to memory. */
static double spill_factor(double registers, double room)
{
    return pow(fmin(1, room / registers), 4);
}

/* Whether there are enough independent accumulators to keep the pipelines full. */
static double pipeline_use(const struct estimate_input *s, double sums)
{
    const bool is_double = precision_is_double(s->key->precision);
    const double latency =
        (double)s->gpu->figure[is_double ? GPU_DOUBLE_LATENCY : GPU_SINGLE_LATENCY];

    return fmin(1, sums / fmax(1, latency * gpu_products(s->gpu, is_double, false)));
}

static double cpu_core_speed(const struct estimate_input *s, struct demand demand)
{
    /* Packing B costs about as much as this many more rows, and updating C as this much depth. */
    enum { ROWS_OVERHEAD = 16, DEPTH_OVERHEAD = 24 };
    const struct work_layout *layout = &s->work_layout;
    const int64_t *f = s->gpu->figure;
    const double fill = (double)layout->width * size_of(s) / (double)(4 * f[GPU_WARP]);
    const double vectors = (double)layout->own_rows / layout->width * fmax(1, fill);
    const double factors = layout->own_cols * parts_of(s), sums = vectors * factors;
    const double rows = (double)min64(layout->rows, s->m);
    const double lanes = (double)(4 * f[GPU_WARP]) / size_of(s) * parts_of(s);
    const double strip_bytes = (double)layout->own_cols * layout->depth * size_of(s);

    return fmin(1, fill) * pipeline_use(s, sums * lanes) * sums / hypot(sums, vectors + factors) *
           spill_factor(sums + vectors + 1, (double)f[GPU_ITEM_REGISTERS]) * rows /
           (rows + ROWS_OVERHEAD) * layout->depth / (layout->depth + DEPTH_OVERHEAD) *
           pow(fmin(1, gpu_l1_bytes(s->gpu) / 2 / strip_bytes), 0.25) *
           pow(fmin(1, (double)f[GPU_SHARED_BYTES] / 2 / (double)max64(demand.local_bytes, 1)),
               0.25) *
           (demand.items > 1 ? CPU_BARRIER_COST : 1);
}

static int64_t core_registers(const struct estimate_input *s)
{
    enum { FRAGMENT_DEPTH = 8 };
    const struct work_layout *layout = &s->work_layout;
    const double sums = (double)layout->own_rows * layout->own_cols,
                 factors = layout->own_rows + layout->own_cols;

    if (layout->tensor) /* doubles, which a warp's items share out */
        return BASE_REGISTERS + (int64_t)(2 * (sums * parts_of(s) + factors * FRAGMENT_DEPTH) /
                                          (double)s->gpu->figure[GPU_WARP]);
    return BASE_REGISTERS + (int64_t)((sums + factors + layout->in_transit) * size_of(s) / 4);
}

/* The cycles of an SM that one group takes for each step of depth, if it never has to wait. */
static double busy_cycles(const struct estimate_input *s, double warps, double units)
{
    const struct work_layout *layout = &s->work_layout;
    const int64_t *f = s->gpu->figure;
    const double owners = layout->tensor ? warps : warps * (double)f[GPU_WARP];
    const double products = (double)layout->own_rows * layout->own_cols * parts_of(s) * parts_of(s);
    const double factors = (layout->own_rows + layout->own_cols) * (1.0 + layout->unstaged);
    const double instructions = layout->tensor ? 0 : warps * (products + factors / layout->width);
    const double issuing = instructions / (double)(f[GPU_SCHEDULERS] * f[GPU_DISPATCH_UNITS]);
    /* Neighbours that read the same vector share the access. */
    const double reading = owners * factors * size_of(s) /
                           (!layout->tensor && layout->width > 1 ? 2 : 1) /
                           (double)(LOAD_BYTES * f[GPU_LOAD_UNITS]);
    const double link = fmin((double)f[GPU_CROSSBAR_BYTES],
                             (double)(SLICE_BYTES * f[GPU_L2_SLICES]) / (double)f[GPU_SMS]);
    const double fetching = (layout->rows + layout->cols) * size_of(s) / link;

    /* Arithmetic, local reads and global fetches overlap, though not perfectly. */
    return cbrt(pow(fmax(owners * products / units, issuing), 3) + pow(reading, 3) +
                pow(fetching, 3));
}

/* The share of the SMs' time that does useful work. Too few tiles are split along k. */
static double device_use(const struct estimate_input *s, int64_t tiles)
{
    /* Writing C, and adding up slices, cost about as much as this many more steps of depth. */
    enum { WRITING = 32, ADDING = 96, MOST_SLICES = 8 };
    double best = 0;

    for (int64_t slices = 1; slices <= MOST_SLICES; slices++) {
        const double depth = (double)s->k / (double)slices;
        const double places = (double)round_up(tiles * slices, s->gpu->figure[GPU_SMS]);

        best = fmax(best, (double)(tiles * slices) / places * depth /
                              (depth + (slices > 1 ? ADDING : WRITING)));
    }
    return best;
}

static double gpu_core_speed(const struct estimate_input *s, struct demand demand)
{
    const struct work_layout *layout = &s->work_layout;
    const int64_t *f = s->gpu->figure;
    const bool is_double = precision_is_double(s->key->precision);
    const int64_t tiles = ceil_div(s->m, layout->rows) * ceil_div(s->n, layout->cols);
    const double groups =
        (double)min64(gpu_resident_groups(s->gpu, demand), ceil_div(tiles, f[GPU_SMS]));
    const double warps = (double)ceil_div(demand.items, f[GPU_WARP]);
    const double units = gpu_products(s->gpu, is_double, layout->tensor);
    const double peak =
        fmax(gpu_products(s->gpu, is_double, false), gpu_products(s->gpu, true, true));
    const bool cached = 2 * (double)s->m * (double)s->n * size_of(s) <= gpu_l2_bytes(s->gpu);
    double busy, waiting;

    if (groups == 0 || units == 0)
        return 0;
    busy = busy_cycles(s, warps, units) / fmin(1, groups * warps / (double)f[GPU_SCHEDULERS]) /
           pipeline_use(s, groups * (double)demand.items * layout->own_rows * layout->own_cols);
    /* At each barrier a group waits, and for its loads too if they began too late. */
    waiting = 4 * (double)f[GPU_L1_LATENCY] +
              fmax(0, (double)f[cached ? GPU_L2_LATENCY : GPU_MEMORY_LATENCY] -
                          layout->ahead * layout->depth * busy * groups);
    return (double)s->m * (double)s->n * parts_of(s) * parts_of(s) / peak / (double)tiles *
           device_use(s, tiles) / (busy + waiting / layout->depth / groups);
}

struct estimate estimate_program(const struct gpu *gpu, const struct device_info *device,
                                 const struct program_key *key, int64_t m, int64_t n, int64_t k)
{
    const struct family *family = families[key->family];
    const int64_t *f = gpu->figure;
    struct estimate_input s = { .gpu = gpu, .key = key, .m = m, .n = n, .k = k };
    struct device_info limited = *device;
    struct estimate e = { .demand.registers = BASE_REGISTERS };
    struct demand *demand = &e.demand;
    int64_t padded, room;

    demand->items = max64(1, least_limit(key, &limited, &limited.max_group_size));
    demand->local_bytes = least_limit(key, &limited, &limited.local_bytes);
    if (family->work_layout) {
        s.work_layout = family->work_layout(&key->tuning, key->precision);
        demand->registers = core_registers(&s);
    }
    if (gpu->is_cpu) {
        e.speed = family->work_layout ? cpu_core_speed(&s, *demand)
                  : demand->items > 1 ? CPU_GROUP_COST
                                      : 1;
        return e;
    }

    /* The compiler spills whatever would keep a group of this size from running. */
    padded = round_up(demand->items, f[GPU_WARP]);
    room = min64(f[GPU_ITEM_REGISTERS], f[GPU_GROUP_REGISTERS] / padded);
    e.speed = spill_factor((double)demand->registers, (double)room);
    demand->registers = min64(demand->registers, room);
    e.occupancy = gpu_occupancy(gpu, *demand);
    e.speed *= family->work_layout ? gpu_core_speed(&s, *demand)
                                   : (double)demand->items / (double)padded *
                                         sqrt(fmin(1, e.occupancy / ENOUGH_OCCUPANCY));
    return e;
}
