/* The element type and its arithmetic. The host sets IS_HALF, IS_DOUBLE, IS_COMPLEX to 0 or 1. */
#ifndef KERNELS_PRELUDE_CL
#define KERNELS_PRELUDE_CL

#include "kernels/common/shape.h"

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define INLINE static inline __attribute__((always_inline))
#define GROUP_SIZE(x, y) __attribute__((reqd_work_group_size(x, y, 1)))

/*
 * A work-group's number in the whole grid. The daemon may run a long launch in several parts, and
 * then passes the number of each part's first group as the global offset. So kernels use this, and
 * never get_group_id, get_num_groups or get_global_id.
 */
#define GROUP_ID(dimension) (get_group_id(dimension) + get_global_offset(dimension))

/* Only a hint, which may point anywhere. OpenCL's own prefetch() does nothing on PoCL. */
#if !defined(PREPROCESSED) && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(p) __builtin_prefetch((const void *)(size_t)(p), 0, 3)
#else
#define PREFETCH(p)
#endif

/* Marks a private array, or a parameter that takes one, for our preprocessor to split up. */
#ifdef PREPROCESSED
#define REGISTERS _Pragma("promote_to_registers")
#else
#define REGISTERS
#endif

#if IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#else
#define REAL float
#endif

typedef REAL real;

/*
 * a b + c, in reals or vectors of them. PoCL treats all such expressions alike, but a GPU's
 * compiler may fuse one copy and not another, and so does Intel's for CPUs, which alone has this
 * extension. A source that cannot allow that sets UNIFORM_ROUNDING.
 */
#if defined(UNIFORM_ROUNDING) &&                                                                   \
    (!IS_CPU || defined(PREPROCESSED) || defined(cl_intel_vec_len_hint))
#define MULTIPLY_ADD(a, b, c) fma(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

#if IS_COMPLEX

typedef JOIN(REAL, 2) scalar;

INLINE scalar from_real(real x)
{
    return (scalar)(x, 0);
}

INLINE real real_part(scalar a)
{
    return a.x;
}

INLINE scalar conjugate(scalar a)
{
    return (scalar)(a.x, -a.y);
}

INLINE scalar times(scalar a, scalar b)
{
    return (scalar)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* a * b + c */
INLINE scalar times_add(scalar a, scalar b, scalar c)
{
    return (scalar)(MULTIPLY_ADD(a.x, b.x, MULTIPLY_ADD(-a.y, b.y, c.x)),
                    MULTIPLY_ADD(a.x, b.y, MULTIPLY_ADD(a.y, b.x, c.y)));
}

INLINE bool equals_real(scalar a, real x)
{
    return a.x == x && a.y == 0;
}

#else

typedef real scalar;

INLINE scalar from_real(real x)
{
    return x;
}

INLINE real real_part(scalar a)
{
    return a;
}

INLINE scalar conjugate(scalar a)
{
    return a;
}

INLINE scalar times(scalar a, scalar b)
{
    return a * b;
}

INLINE scalar times_add(scalar a, scalar b, scalar c)
{
    return MULTIPLY_ADD(a, b, c);
}

INLINE bool equals_real(scalar a, real x)
{
    return a == x;
}

#endif

/* A complex product with 1 would turn an infinity into a NaN. */
INLINE scalar scaled(scalar factor, scalar a)
{
    return equals_real(factor, 1) ? a : times(factor, a);
}

/*
 * What an operand holds. Without cl_khr_fp16 a half can only be pointed to, loaded and stored, so
 * kernels that take halves reach their operands through these two alone.
 */
#if IS_HALF
#define datum half
#define FETCH(p) vload_half(0, p)
#define STORE(p, value) vstore_half(value, 0, p)
#else
#define datum scalar
#define FETCH(p) (*(p))
#define STORE(p, value) (*(p) = (value))
#endif

#endif
