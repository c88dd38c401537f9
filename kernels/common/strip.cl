/*
 * Vector arithmetic, loads and stores for the level 1 and level 2 kernels.
 *
 * A "strip" is VW consecutive elements in one vector register, each in one "lane". A "run" is a
 * BLAS vector, or a column of a matrix, in global memory. A run is cut into the same strips
 * whatever its alignment and stride, so those affect only a kernel's speed, never its result.
 */
#ifndef KERNELS_STRIP_CL
#define KERNELS_STRIP_CL

#include "kernels/common/prelude.cl"

/* A GPU keeps an array in registers only if its loops unroll. On a CPU that is just more code. */
#if IS_CPU
#define GPU_UNROLL _Pragma("nounroll")
#define GPU_REGISTERS
#else
#define GPU_UNROLL _Pragma("unroll")
#define GPU_REGISTERS REGISTERS
#endif

/* Tells the compiler that the only item along a dimension is item 0. */
#define LOCAL_ID(dimension, size) ((size) == 1 ? 0 : (int)get_local_id(dimension))

/* A barrier, left out for a single work-item, as a CPU compiler splits a kernel at each barrier. */
#define SYNC(items, fences) ((items) == 1 ? (void)0 : barrier(fences))

#define STRIP_PARTS (VW * (1 + IS_COMPLEX))

#if STRIP_PARTS == 1
typedef real strip;
#elif STRIP_PARTS == 2
typedef JOIN(REAL, 2) strip;
#elif STRIP_PARTS == 4
typedef JOIN(REAL, 4) strip;
#elif STRIP_PARTS == 8
typedef JOIN(REAL, 8) strip;
#else
typedef JOIN(REAL, 16) strip;
#endif

union lanes {
    strip whole;
    scalar lane[VW];
};

/* Arithmetic, lane by lane */

#if IS_COMPLEX

INLINE scalar from_parts(real re, real im)
{
    return (scalar)(re, im);
}

INLINE real imaginary_part(scalar a)
{
    return a.y;
}

/* The same element in every lane. */
INLINE strip strip_of(scalar a)
{
    strip result = (strip)a.x;

    result.odd = a.y;
    return result;
}

INLINE strip times_i(strip a)
{
    strip result;

    result.even = -a.odd;
    result.odd = a.even;
    return result;
}

INLINE strip strip_conjugate(strip a)
{
    a.odd = -a.odd;
    return a;
}

INLINE strip strip_scale(scalar a, strip b)
{
    return a.x * b + a.y * times_i(b);
}

/* a b + c */
INLINE strip strip_scale_add(scalar a, strip b, strip c)
{
    return a.x * b + (a.y * times_i(b) + c);
}

/* These two copy each element's real part, or its imaginary part, into both of its parts. */
INLINE strip real_parts(strip a)
{
    a.odd = a.even;
    return a;
}

INLINE strip imaginary_parts(strip a)
{
    a.even = a.odd;
    return a;
}

INLINE strip strip_times(strip a, strip b)
{
    return real_parts(a) * b + imaginary_parts(a) * times_i(b);
}

/*
 * Computes a b + c in each lane, as times_add() does. The negation is applied to a, because callers
 * use the same a with several b, and it is then done only once.
 */
INLINE strip strip_times_add(strip a, strip b, strip c)
{
    strip swapped;

    swapped.even = b.odd;
    swapped.odd = b.even;
    return MULTIPLY_ADD(real_parts(a), b, MULTIPLY_ADD(times_i(imaginary_parts(a)), swapped, c));
}

/* Divides by Smith's method, which avoids overflow by never squaring a part of b. */
INLINE strip strip_divide(strip a, scalar b)
{
    if (fabs(b.x) >= fabs(b.y)) {
        const real ratio = b.y / b.x;

        return (a - ratio * times_i(a)) / (b.x + ratio * b.y);
    }
    const real ratio = b.x / b.y;

    return (ratio * a - times_i(a)) / (ratio * b.x + b.y);
}

/* |re| + |im|, in both parts. */
INLINE strip strip_magnitude(strip a)
{
    return fabs(a) + fabs(times_i(a));
}

#else

INLINE scalar from_parts(real re, real im)
{
    return re;
}

INLINE real imaginary_part(scalar a)
{
    return 0;
}

INLINE strip strip_of(scalar a)
{
    return (strip)a;
}

INLINE strip strip_conjugate(strip a)
{
    return a;
}

INLINE strip strip_scale(scalar a, strip b)
{
    return a * b;
}

INLINE strip strip_scale_add(scalar a, strip b, strip c)
{
    return a * b + c;
}

INLINE strip strip_times(strip a, strip b)
{
    return a * b;
}

INLINE strip strip_times_add(strip a, strip b, strip c)
{
    return MULTIPLY_ADD(a, b, c);
}

INLINE strip strip_divide(strip a, scalar b)
{
    return a / b;
}

INLINE strip strip_magnitude(strip a)
{
    return fabs(a);
}

#endif

INLINE scalar strip_sum(strip a)
{
    const union lanes lanes = { a };
    scalar sum = lanes.lane[0];

    GPU_UNROLL
    for (int l = 1; l < VW; l++)
        sum += lanes.lane[l];
    return sum;
}

/* Loads and stores. Every buffer starts at an address that is aligned for any strip. */

#if IS_CPU
typedef strip __attribute__((aligned(sizeof(real)))) stored_strip;
#else
typedef strip stored_strip;
#endif

/* These move a strip with one instruction. Use them only where can_move_whole() is true. */
#if !IS_HALF
#define FETCH_STRIP(p) (*(global const stored_strip *)(p))
#define STORE_STRIP(p, value) (*(global stored_strip *)(p) = (value))
#elif VW == 1
#define FETCH_STRIP FETCH
#define STORE_STRIP STORE
#elif IS_CPU
#define FETCH_STRIP(p) JOIN(vload_half, VW)(0, p)
#define STORE_STRIP(p, value) JOIN(vstore_half, VW)(value, 0, p)
#else
#define FETCH_STRIP(p) JOIN(vloada_half, VW)(0, p)
#define STORE_STRIP(p, value) JOIN(vstorea_half, VW)(value, 0, p)
#endif

INLINE bool can_move_whole(long index)
{
    return IS_CPU || (index & (VW - 1)) == 0;
}

/* The VW adjacent elements from data[index]. */
INLINE strip load_strip(global const datum *data, long index)
{
    union lanes lanes;

    if (can_move_whole(index))
        return FETCH_STRIP(data + index);
    GPU_UNROLL
    for (int l = 0; l < VW; l++)
        lanes.lane[l] = FETCH(data + index + l);
    return lanes.whole;
}

/* Element i is data[offset + i * step], and exists if begin <= i < end. */
struct run {
    global datum *data;
    long offset, step, begin, end;
    bool conj; /* applies to reads only */
};

INLINE struct run vector_run(global datum *data, const struct shape *s)
{
    const struct run run = { data, s->offset, s->row_step, 0, s->rows, s->conj != 0 };

    return run;
}

INLINE global datum *run_at(struct run run, long i)
{
    return run.data + run.offset + i * run.step;
}

INLINE scalar read_element(struct run run, long i)
{
    const scalar value = FETCH(run_at(run, i));

    return run.conj ? conjugate(value) : value;
}

INLINE bool run_has(struct run run, long i)
{
    return i >= run.begin && i < run.end;
}

INLINE bool is_whole_strip(struct run run, long i)
{
    return run.step == 1 && i >= run.begin && i + VW <= run.end && can_move_whole(run.offset + i);
}

#if IS_CPU
/*
 * Returns the same run with a step of 1 and no bounds, so that the compiler removes the tests on
 * each strip. With those tests a CPU keeps too few loads in flight, so the commonest loops read the
 * whole strips of contiguous runs this way first.
 */
INLINE struct run unchecked(struct run run)
{
    const struct run view = { run.data, run.offset, 1, LONG_MIN, LONG_MAX, run.conj };

    return view;
}
#endif

/*
 * When a kernel reads only one or two runs, a CPU's own prefetcher does not keep the memory busy.
 */
INLINE void prefetch_after(global const datum *at)
{
#if !defined(PREPROCESSED) && defined(__AVX512F__)
    enum { CACHE_LINE = 64, DISTANCE = 2048 };
#else
    enum { CACHE_LINE = 64, DISTANCE = 1024 };
#endif

    for (int line = 0; line < sizeof(strip); line += CACHE_LINE)
        PREFETCH((global const char *)at + line + DISTANCE);
}

/* The strip from element i, with zeros for elements that do not exist. */
INLINE strip read_strip(struct run run, long i)
{
    union lanes lanes;

    if (is_whole_strip(run, i)) {
        const strip whole = FETCH_STRIP(run.data + run.offset + i);

        prefetch_after(run.data + run.offset + i);
        return run.conj ? strip_conjugate(whole) : whole;
    }
    GPU_UNROLL
    for (int l = 0; l < VW; l++)
        lanes.lane[l] = run_has(run, i + l) ? read_element(run, i + l) : from_real(0);
    return lanes.whole;
}

INLINE void write_strip(struct run run, long i, strip value)
{
    if (is_whole_strip(run, i)) {
        STORE_STRIP(run.data + run.offset + i, value);
        return;
    }
    const union lanes lanes = { value };

    GPU_UNROLL
    for (int l = 0; l < VW; l++) {
        if (run_has(run, i + l))
            STORE(run_at(run, i + l), lanes.lane[l]);
    }
}

#endif
