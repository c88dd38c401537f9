#include "daemon/model/estimate.h"

#include <math.h>

#include "protocol/util.h"

/* For addresses and counters, beside the data. */
enum { BASE_REGISTERS = 32 };

/* What a slice of the L2 cache, and a load unit, deliver in a cycle. */
enum { SLICE_BYTES = 32, LOAD_BYTES = 4 };

/* A kernel that is bound by memory has enough loads in flight from this occupancy on. */
static const double ENOUGH_OCCUPANCY = 0.25;

/* A CPU emulates a group of several items with loops, which barriers cut into pieces. */
static const double CPU_GROUP_COST = 0.7, CPU_BARRIER_COST = 0.1;

struct subject {
    const struct gpu *gpu;
    const struct recipe *recipe;
    struct anatomy anatomy;
    int64_t m, n, k;
};

/* The least value of one of the device's limits at which the family's own rules still hold. */
static int64_t least_limit(const struct recipe *recipe, struct device_info *device, int64_t *limit)
{
    const struct family *family = families[recipe->family];
    const int64_t actual = *limit;
    int64_t low = 0, high = actual;
    struct error ignored;

    while (low < high && family->check) {
        *limit = low + (high - low) / 2;
        if (family->check(&recipe->tuning, recipe->precision, device, &ignored))
            low = *limit + 1;
        else
            high = *limit;
    }
    *limit = actual;
    return low;
}

static double parts_of(const struct subject *s)
{
    return precision_is_complex(s->recipe->precision) ? 2 : 1;
}

static double size_of(const struct subject *s)
{
    return (double)precision_size(s->recipe->precision);
}

/* What is left of the speed once the registers beyond `room` have gone to memory. */
static double unspilled(double registers, double room)
{
    return pow(fmin(1, room / registers), 4);
}

/* Whether there are enough independent sums to keep the pipelines full. */
static double pipeline_use(const struct subject *s, double sums)
{
    const bool is_double = precision_is_double(s->recipe->precision);
    const double latency =
        (double)s->gpu->figure[is_double ? GPU_DOUBLE_LATENCY : GPU_SINGLE_LATENCY];

    return fmin(1, sums / fmax(1, latency * gpu_products(s->gpu, is_double, false)));
}

static double cpu_core_speed(const struct subject *s, struct demand demand)
{
    /* Packing B, and passing over C, cost about as much as this many more rows, or steps of depth.
     */
    enum { ROWS_OVERHEAD = 16, DEPTH_OVERHEAD = 24 };
    const struct anatomy *a = &s->anatomy;
    const int64_t *f = s->gpu->figure;
    const double fill = (double)a->width * size_of(s) / (double)(4 * f[GPU_WARP]);
    const double vectors = (double)a->own_rows / a->width * fmax(1, fill);
    const double factors = a->own_cols * parts_of(s), sums = vectors * factors;
    const double rows = (double)min64(a->rows, s->m);
    const double lanes = (double)(4 * f[GPU_WARP]) / size_of(s) * parts_of(s);
    const double strip_bytes = (double)a->own_cols * a->depth * size_of(s);

    return fmin(1, fill) * pipeline_use(s, sums * lanes) * sums / hypot(sums, vectors + factors) *
           unspilled(sums + vectors + 1, (double)f[GPU_ITEM_REGISTERS]) * rows /
           (rows + ROWS_OVERHEAD) * a->depth / (a->depth + DEPTH_OVERHEAD) *
           pow(fmin(1, gpu_l1_bytes(s->gpu) / 2 / strip_bytes), 0.25) *
           pow(fmin(1, (double)f[GPU_SHARED_BYTES] / 2 / (double)max64(demand.local_bytes, 1)),
               0.25) *
           (demand.items > 1 ? CPU_BARRIER_COST : 1);
}

static int64_t core_registers(const struct subject *s)
{
    enum { FRAGMENT_DEPTH = 8 };
    const struct anatomy *a = &s->anatomy;
    const double sums = (double)a->own_rows * a->own_cols, factors = a->own_rows + a->own_cols;

    if (a->tensor) /* doubles, which a warp's items share out */
        return BASE_REGISTERS + (int64_t)(2 * (sums * parts_of(s) + factors * FRAGMENT_DEPTH) /
                                          (double)s->gpu->figure[GPU_WARP]);
    return BASE_REGISTERS + (int64_t)((sums + factors + a->in_transit) * size_of(s) / 4);
}

/* The cycles of an SM that one group takes for each step of depth, if it never has to wait. */
static double busy_cycles(const struct subject *s, double warps, double units)
{
    const struct anatomy *a = &s->anatomy;
    const int64_t *f = s->gpu->figure;
    const double owners = a->tensor ? warps : warps * (double)f[GPU_WARP];
    const double products = (double)a->own_rows * a->own_cols * parts_of(s) * parts_of(s);
    const double factors = (a->own_rows + a->own_cols) * (1.0 + a->unstaged);
    const double instructions = a->tensor ? 0 : warps * (products + factors / a->width);
    const double issuing = instructions / (double)(f[GPU_SCHEDULERS] * f[GPU_DISPATCH_UNITS]);
    /* Neighbours that read the same vector share the access. */
    const double reading = owners * factors * size_of(s) / (!a->tensor && a->width > 1 ? 2 : 1) /
                           (double)(LOAD_BYTES * f[GPU_LOAD_UNITS]);
    const double link = fmin((double)f[GPU_CROSSBAR_BYTES],
                             (double)(SLICE_BYTES * f[GPU_L2_SLICES]) / (double)f[GPU_SMS]);
    const double fetching = (a->rows + a->cols) * size_of(s) / link;

    /* They overlap, though not perfectly. */
    return cbrt(pow(fmax(owners * products / units, issuing), 3) + pow(reading, 3) +
                pow(fetching, 3));
}

/* The share of the SMs' time that goes into the tiles. Too few are cut into slices of depth. */
static double device_use(const struct subject *s, int64_t tiles)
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

static double gpu_core_speed(const struct subject *s, struct demand demand)
{
    const struct anatomy *a = &s->anatomy;
    const int64_t *f = s->gpu->figure;
    const bool is_double = precision_is_double(s->recipe->precision);
    const int64_t tiles = ceil_div(s->m, a->rows) * ceil_div(s->n, a->cols);
    const double groups =
        (double)min64(gpu_resident_groups(s->gpu, demand), ceil_div(tiles, f[GPU_SMS]));
    const double warps = (double)ceil_div(demand.items, f[GPU_WARP]);
    const double units = gpu_products(s->gpu, is_double, a->tensor);
    const double peak =
        fmax(gpu_products(s->gpu, is_double, false), gpu_products(s->gpu, true, true));
    const bool cached = 2 * (double)s->m * (double)s->n * size_of(s) <= gpu_l2_bytes(s->gpu);
    double busy, waiting;

    if (groups == 0 || units == 0)
        return 0;
    busy = busy_cycles(s, warps, units) / fmin(1, groups * warps / (double)f[GPU_SCHEDULERS]) /
           pipeline_use(s, groups * (double)demand.items * a->own_rows * a->own_cols);
    /* At each barrier a group waits, and for its loads too if they began too late. */
    waiting = 4 * (double)f[GPU_L1_LATENCY] +
              fmax(0, (double)f[cached ? GPU_L2_LATENCY : GPU_MEMORY_LATENCY] -
                          a->ahead * a->depth * busy * groups);
    return (double)s->m * (double)s->n * parts_of(s) * parts_of(s) / peak / (double)tiles *
           device_use(s, tiles) / (busy + waiting / a->depth / groups);
}

struct estimate estimate_recipe(const struct gpu *gpu, const struct device_info *device,
                                const struct recipe *recipe, int64_t m, int64_t n, int64_t k)
{
    const struct family *family = families[recipe->family];
    const int64_t *f = gpu->figure;
    struct subject s = { .gpu = gpu, .recipe = recipe, .m = m, .n = n, .k = k };
    struct device_info limited = *device;
    struct estimate e = { .demand.registers = BASE_REGISTERS };
    struct demand *demand = &e.demand;
    int64_t padded, room;

    demand->items = max64(1, least_limit(recipe, &limited, &limited.max_group_size));
    demand->local_bytes = least_limit(recipe, &limited, &limited.local_bytes);
    if (family->anatomy) {
        s.anatomy = family->anatomy(&recipe->tuning, recipe->precision);
        demand->registers = core_registers(&s);
    }
    if (gpu->is_cpu) {
        e.speed = family->anatomy     ? cpu_core_speed(&s, *demand)
                  : demand->items > 1 ? CPU_GROUP_COST
                                      : 1;
        return e;
    }

    /* The compiler spills whatever would keep a group of this size from running. */
    padded = round_up(demand->items, f[GPU_WARP]);
    room = min64(f[GPU_ITEM_REGISTERS], f[GPU_GROUP_REGISTERS] / padded);
    e.speed = unspilled((double)demand->registers, (double)room);
    demand->registers = min64(demand->registers, room);
    e.occupancy = gpu_occupancy(gpu, *demand);
    e.speed *= family->anatomy ? gpu_core_speed(&s, *demand)
                               : (double)demand->items / (double)padded *
                                     sqrt(fmin(1, e.occupancy / ENOUGH_OCCUPANCY));
    return e;
}
