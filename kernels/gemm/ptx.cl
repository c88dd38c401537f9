/*
 * The instructions of NVIDIA's assembly language, PTX, that the cores for its tensor cores share.
 * All need SM8.0, unless they say otherwise. tests/nvidia/ emulates them.
 *
 * A warp is 32 work-items, and a lane is an item's index in its warp. A "fragment" is the part of a
 * matrix that one item holds. Below, g is lane / 4 and t is lane % 4.
 */
#ifndef KERNELS_GEMM_PTX_CL
#define KERNELS_GEMM_PTX_CL

#include "kernels/common/prelude.cl"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef uint local_address;

#define LOCAL_ADDRESS(pointer) ((local_address)(size_t)(pointer))

/*
 * Starts copying 4, 8 or 16 aligned bytes from global to local memory or, unless `inside`, writing
 * as many zeros. `cache` is "ca" to go through the L1 cache, or "cg" to bypass it with 16 bytes.
 */
#define COPY_ASYNC(cache, to, from, bytes, inside)                                                 \
    __asm__ volatile("{ .reg .pred skip; setp.eq.u32 skip, %3, 0; "                                \
                     "cp.async." cache ".shared.global [%0], [%1], %2, skip; }"                    \
                     :                                                                             \
                     : "r"(to), "l"(from), "n"(bytes), "r"((uint)(inside)))

INLINE void copy_16_async(local_address to, global const void *from)
{
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from));
}

/* Reads only the first `bytes` of the 16, and writes zeros for the rest. */
INLINE void copy_part_async(local_address to, global const void *from, int bytes)
{
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                     "r"(bytes));
}

/* Makes a group of the copies that this item has started since the last group. */
INLINE void commit_copies(void)
{
    __asm__ volatile("cp.async.commit_group;");
}

/* Waits for all of this item's groups of copies, except the latest `pending`. */
#define AWAIT_COPIES(pending) __asm__ volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

INLINE void await_all_copies(void)
{
    __asm__ volatile("cp.async.wait_all;" ::: "memory");
}

/* Writes the first 4, 8 or 16 bytes, aligned, and marks them as the first to leave the L2 cache. */
INLINE void store_streaming(global void *to, ulong2 bits, int bytes)
{
    if (bytes == 4)
        __asm__ volatile("st.global.cs.b32 [%0], %1;" ::"l"(to), "r"((uint)bits.x));
    else if (bytes == 8)
        __asm__ volatile("st.global.cs.b64 [%0], %1;" ::"l"(to), "l"(bits.x));
    else
        __asm__ volatile("st.global.cs.v2.b64 [%0], {%1, %2};" ::"l"(to), "l"(bits.x), "l"(bits.y));
}

/* Rounds to nearest. The first half is the word's lower one. */
INLINE uint to_halves(float2 x)
{
    uint word;

    __asm__("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(x.x), "f"(x.y));
    return word;
}

INLINE float2 from_halves(uint word)
{
    float x, y;

    __asm__("{ .reg .f16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b; }"
            : "=f"(x), "=f"(y)
            : "r"(word));
    return (float2)(x, y);
}

/*
 * Loads four 8 x 8 matrices of halves, one into each word. Lane 8q + r gives the address of line r
 * of matrix q. An item gets elements 2t and 2t + 1 of line g or, if `transposed`, element g of
 * lines 2t and 2t + 1.
 */
INLINE uint4 load_matrices(local_address line, bool transposed)
{
    uint x, y, z, w;

    if (transposed)
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                         : "r"(line)
                         : "memory");
    else
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                         : "r"(line)
                         : "memory");
    return (uint4)(x, y, z, w);
}

/*
 * In each of these a warp adds the product of an m x k and a k x n matrix to its sums. An item has
 * the sums in columns 2t and 2t + 1 of row g and then, if m is 16, of row g + 8.
 */

/* `a` is in row g and `b` in column g, both at depth t. */
INLINE void mma_m8n8k4(double sums[2], double a, double b)
{
    __asm__ volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, "
                     "{%0, %1};"
                     : "+d"(sums[0]), "+d"(sums[1])
                     : "d"(a), "d"(b));
}

/*
 * From SM9.0 on. `a` is rows g and g + 8 at depth t, and then at depth t + 4. `b` is column g at
 * those depths.
 */
INLINE void mma_m16n8k8(double sums[4], double4 a, double2 b)
{
    __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
                     : "d"(a.x), "d"(a.y), "d"(a.z), "d"(a.w), "d"(b.x), "d"(b.y));
}

/*
 * Each word is a pair of halves. `a` is rows g and g + 8 at depths 2t and 2t + 1, and then 8
 * deeper. `b` is column g at those depths.
 */
INLINE void mma_m16n8k16(float sums[4], uint4 a, uint2 b)
{
    __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

#endif
