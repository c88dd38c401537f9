/* Sums, norms and searches. Each group reduces one span; a second launch merges the spans. */
#include "kernels/blas/operations.h"
#include "kernels/common/strip.cl"

#define STRIDE (WGS1 * VW)

/*
 * nrm2 sums squares in three ranges, after Blue (1978): parts above LIMIT are first divided by
 * SCALE, and those below 1 / LIMIT multiplied by it. No square underflows, and 2^39 of them fit.
 */
#if IS_DOUBLE
#define LIMIT 0x1p300
#define SCALE 0x1p600
#else
#define LIMIT 0x1p44f
#define SCALE 0x1p88f
#endif

/* The reduction of some of the elements. */
struct partial {
    real value[IS_DOUBLE ? 3 : 4]; /* three are used; a fourth leaves no padding */
    long index;                    /* where a search found its key; -1 if nowhere */
};

/* What the values are: for the sums, for nrm2, and for the searches. */
enum { RE, IM };
enum { SMALL, MEDIUM, BIG };
enum { KEY };

INLINE struct partial empty_partial(void)
{
    const struct partial p = { { 0 }, -1 };

    return p;
}

INLINE real sum_of_parts(strip a)
{
    const scalar sum = strip_sum(a);

    return real_part(sum) + imaginary_part(sum);
}

INLINE void set_sum(struct partial *p, strip sum)
{
    const scalar total = strip_sum(sum);

    p->value[RE] = real_part(total);
    p->value[IM] = imaginary_part(total);
}

/* Each scan covers one item's strips: from `first` to the end of x, STRIDE apart. */

INLINE struct partial scan_dot(struct run x, struct run y, long first)
{
    struct partial p = empty_partial();
    strip sum = 0;

#if IS_CPU
    for (; x.step == 1 && y.step == 1 && first + VW <= x.end; first += STRIDE)
        sum += strip_times(read_strip(unchecked(x), first), read_strip(unchecked(y), first));
#endif
    for (long i = first; i < x.end; i += STRIDE)
        sum += strip_times(read_strip(x, i), read_strip(y, i));
    set_sum(&p, sum);
    return p;
}

/* Here the runs' offsets and steps count floats. */
INLINE struct partial scan_float_dot(struct run x, struct run y, long first)
{
    global const float *xs = (global const float *)x.data + x.offset;
    global const float *ys = (global const float *)y.data + y.offset;
    struct partial p = empty_partial();

    for (long start = first; start < x.end; start += STRIDE) {
        for (long i = start; i < min(start + VW, x.end); i++)
            p.value[RE] += (real)xs[i * x.step] * ys[i * y.step];
    }
    return p;
}

INLINE struct partial scan_nrm2(struct run x, long first)
{
    const strip zero = 0;
    struct partial p = empty_partial();
    strip small = 0, medium = 0, big = 0;

    for (long i = first; i < x.end; i += STRIDE) {
        const strip part = fabs(read_strip(x, i));
        const strip raised = (part < 1 / LIMIT ? part : zero) * SCALE;
        const strip lowered = (part > LIMIT ? part : zero) * (1 / SCALE);
        const strip plain = part < 1 / LIMIT || part > LIMIT ? zero : part; /* NaN stays here */

        small += raised * raised;
        medium += plain * plain;
        big += lowered * lowered;
    }
    p.value[SMALL] = sum_of_parts(small);
    p.value[MEDIUM] = sum_of_parts(medium);
    p.value[BIG] = sum_of_parts(big);
    return p;
}

INLINE struct partial scan_asum(struct run x, long first)
{
    struct partial p = empty_partial();
    strip sum = 0;

    for (long i = first; i < x.end; i += STRIDE)
        sum += fabs(read_strip(x, i));
    p.value[RE] = sum_of_parts(sum);
    return p;
}

INLINE struct partial scan_sum(struct run x, long first)
{
    struct partial p = empty_partial();
    strip sum = 0;

    for (long i = first; i < x.end; i += STRIDE)
        sum += read_strip(x, i);
    set_sum(&p, sum);
    return p;
}

/* Every search is for the greatest of some key, which is in each lane's real part. */
INLINE strip search_keys(int reduction, strip a)
{
    const strip keys = FINDS_BY_MAGNITUDE(reduction) ? strip_magnitude(a) : a;

    return reduction == REDUCE_IAMIN || reduction == REDUCE_IMIN ? -keys : keys;
}

/*
 * As in the reference's iamax, element 0 stands until a greater one comes. So a NaN there beats
 * everything, and a NaN elsewhere nothing.
 */
INLINE struct partial scan_search(int reduction, struct run x, long first)
{
    struct partial p = empty_partial();

    p.value[KEY] = -INFINITY;
    if (first == 0 && x.end > 0) {
        const union lanes head = { search_keys(reduction, read_strip(x, 0)) };

        p.value[KEY] = fmin(real_part(head.lane[0]), (real)INFINITY);
        p.index = 0;
    }
    for (long i = first; i < x.end; i += STRIDE) {
        const union lanes keys = { search_keys(reduction, read_strip(x, i)) };

        GPU_UNROLL
        for (int l = 0; l < VW; l++) {
            if (real_part(keys.lane[l]) > p.value[KEY] && i + l < x.end) {
                p.value[KEY] = real_part(keys.lane[l]);
                p.index = i + l;
            }
        }
    }
    return p;
}

INLINE struct partial scan(int reduction, struct run x, struct run y, long first)
{
    switch (reduction) {
    case REDUCE_DOT:
        return scan_dot(x, y, first);
    case REDUCE_NRM2:
        return scan_nrm2(x, first);
    case REDUCE_ASUM:
        return scan_asum(x, first);
    case REDUCE_SUM:
        return scan_sum(x, first);
    case REDUCE_DSDOT:
    case REDUCE_SDSDOT:
        return scan_float_dot(x, y, first);
    default:
        return scan_search(reduction, x, first);
    }
}

INLINE struct partial merge(int reduction, struct partial a, struct partial b)
{
    if (!FINDS_INDEX(reduction)) {
        for (int v = 0; v < 3; v++)
            a.value[v] += b.value[v];
        return a;
    }
    if (a.index >= 0 && b.index >= 0 && a.value[KEY] != b.value[KEY])
        return a.value[KEY] > b.value[KEY] ? a : b;
    return (ulong)a.index < (ulong)b.index ? a : b; /* -1 comes last */
}

/* Item 0 gets the whole group's result. */
INLINE struct partial merge_group(int reduction, struct partial mine, local struct partial *shared,
                                  int items)
{
    const int item = LOCAL_ID(0, items);

    for (int active = items / 2; active > 0; active /= 2) {
        if (item >= active && item < 2 * active)
            shared[item] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < active)
            mine = merge(reduction, mine, shared[item + active]);
    }
    return mine;
}

/* The highest range in use takes in the next; the one below that could not change the result. */
INLINE real norm_of(struct partial p)
{
    if (p.value[BIG] != 0)
        return sqrt(p.value[BIG] + p.value[MEDIUM] / SCALE / SCALE) * SCALE;
    if (p.value[MEDIUM] != 0)
        return sqrt(p.value[MEDIUM] + p.value[SMALL] / SCALE / SCALE);
    return sqrt(p.value[SMALL]) / SCALE;
}

/* `at` counts in the result's own type. */
INLINE void write_result(int reduction, struct partial p, real addend, global void *result, long at)
{
    switch (reduction) {
    case REDUCE_NRM2:
        ((global real *)result)[at] = norm_of(p);
        break;
    case REDUCE_ASUM:
        ((global real *)result)[at] = p.value[RE];
        break;
    case REDUCE_IAMAX:
    case REDUCE_IAMIN:
    case REDUCE_IMAX:
    case REDUCE_IMIN:
        ((global long *)result)[at] = p.index;
        break;
    case REDUCE_SDSDOT:
        ((global float *)result)[at] = (float)(addend + p.value[RE]);
        break;
    default:
        ((global scalar *)result)[at] = from_parts(p.value[RE], p.value[IM]);
    }
}

/* A lone group writes the result, and several write partials. `span` is a multiple of VW. */
kernel GROUP_SIZE(WGS1, 1) void reduce_spans(int reduction, real addend, global void *result,
                                             long result_at, global char *workspace,
                                             long partials_at, long span, global datum *x_data,
                                             struct shape x_shape, global datum *y_data,
                                             struct shape y_shape)
{
    local struct partial shared[WGS1];
    const long begin = GROUP_ID(0) * span;
    struct run x = vector_run(x_data, &x_shape), y = vector_run(y_data, &y_shape);

    x.end = y.end = min(begin + span, x.end);

    const struct partial mine = scan(reduction, x, y, begin + LOCAL_ID(0, WGS1) * VW);
    const struct partial all = merge_group(reduction, mine, shared, WGS1);

    if (get_local_id(0) == 0) {
        if (span >= x_shape.rows)
            write_result(reduction, all, addend, result, result_at);
        else
            ((global struct partial *)(workspace + partials_at))[GROUP_ID(0)] = all;
    }
}

kernel GROUP_SIZE(WGS2, 1) void reduce_partials(int reduction, real addend, global void *result,
                                                long result_at, global char *workspace,
                                                long partials_at, long count)
{
    local struct partial shared[WGS2];
    global const struct partial *partials =
        (global const struct partial *)(workspace + partials_at);
    struct partial mine = empty_partial();

    for (long i = LOCAL_ID(0, WGS2); i < count; i += WGS2)
        mine = merge(reduction, mine, partials[i]);

    const struct partial all = merge_group(reduction, mine, shared, WGS2);

    if (get_local_id(0) == 0)
        write_result(reduction, all, addend, result, result_at);
}
