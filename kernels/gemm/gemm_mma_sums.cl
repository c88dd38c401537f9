/* Which sums each work-item of gemm_mma holds, and how it writes them to C. */
#ifndef KERNELS_GEMM_MMA_SUMS_CL
#define KERNELS_GEMM_MMA_SUMS_CL

#include "kernels/gemm/gemm_common.cl"
#include "kernels/gemm/ptx.cl"

#define IS_REAL_DOUBLE (IS_DOUBLE && !IS_COMPLEX)

/* A warp multiplies blocks of 16 x 8 by 8 x 8 reals. A complex element of A takes 2 x 2. */
#define MMA_M (IS_COMPLEX ? 8 : 16)
#define MMA_N 8
#define BLOCKS_M (WARP_M / MMA_M)
#define BLOCKS_N (WARP_N / MMA_N)

/*
 * A work-item's fragment of a real block of A is in two rows, which the instruction takes to be 8
 * apart. Where one load can get both, adjacent rows stand for them. So one store writes both too.
 */
#if IS_COMPLEX || A_BY_DEPTH || MISALIGNED
#define RUN 1
typedef scalar run;
#else
#define RUN 2
typedef JOIN(REAL, 2) run;
#endif

/* Flips the sign with an integer operation, which leaves the floating-point units free. */
INLINE double negated_if(bool negate, double x)
{
    uint2 words = as_uint2(x);

    words.y ^= negate ? 1u << 31 : 0;
    return as_double(words);
}

/* Of its warp's part of C, a work-item has every eighth run, and two columns in every eight. */
#define OWN_RUNS (WARP_M / 8 / RUN)
#define OWN_COLS (WARP_N / 4)

/* Each load after a store would wait for it, so C is written this many columns at a time. */
#define COLS_AT_ONCE (OWN_COLS < 4 ? OWN_COLS : 4)

INLINE run own_sums(double sums[BLOCKS_M][BLOCKS_N][4], int i, int j)
{
#if IS_COMPLEX || RUN == 2
    return (run)((real)sums[i][j / 2][j % 2], (real)sums[i][j / 2][2 + j % 2]);
#else
    return (real)sums[i / 2][j / 2][i % 2 * 2 + j % 2];
#endif
}

/*
 * Arithmetic on doubles, even a comparison, waits for the other warps' products, which use the same
 * units. With little depth that would take a tenth of the time. So the scalars are tested by their
 * bits, and the usual alphas of 1 and -1 only set the sign.
 */
#if IS_REAL_DOUBLE
#define has_magnitude(x, magnitude) (as_ulong(x) << 1 == as_ulong(magnitude) << 1)
#define is_zero(x) has_magnitude(x, 0.0)

INLINE run times_sign(scalar alpha, run x)
{
#if RUN == 2
    return (run)(negated_if(as_long(alpha) < 0, x.x), negated_if(as_long(alpha) < 0, x.y));
#else
    return negated_if(as_long(alpha) < 0, x);
#endif
}
#else
#define is_zero(x) equals_real(x, 0)
#endif

INLINE void times_alpha(scalar alpha, run values[COLS_AT_ONCE][OWN_RUNS])
{
#if IS_REAL_DOUBLE
    if (has_magnitude(alpha, 1.0)) {
        UNROLLED(j, COLS_AT_ONCE)
            UNROLLED(i, OWN_RUNS)
                values[j][i] = times_sign(alpha, values[j][i]);
        return;
    }
#endif
    UNROLLED(j, COLS_AT_ONCE)
        UNROLLED(i, OWN_RUNS) {
#if IS_COMPLEX
            values[j][i] = times(alpha, values[j][i]);
#else
            values[j][i] *= alpha;
#endif
        }
}

/* With `plain`, these two need a tile that is aligned to runs, and passes tile_is_plain. */

INLINE run beta_times_run(const struct tile *t, bool plain, int i, int j, scalar beta)
{
#if RUN == 2
    return beta * (plain ? *(global const run *)tile_element(t, i, j)
                         : (run)(tile_load(t, i, j), tile_load(t, i + 1, j)));
#else
    return times_beta(t, beta, plain ? *tile_element(t, i, j) : tile_load(t, i, j));
#endif
}

INLINE void store_run(const struct tile *t, bool plain, int i, int j, run value)
{
    union {
        ulong2 bits;
        run value;
    } x = { 0 };

    if (plain) {
        x.value = value;
        store_streaming(tile_element(t, i, j), x.bits, sizeof value);
        return;
    }
#if RUN == 2
    tile_store(t, i, j, value.x);
    tile_store(t, i + 1, j, value.y);
#else
    tile_store(t, i, j, value);
#endif
}

INLINE void write_sums(const struct tile *t, bool plain, int row, int col, scalar alpha,
                       double sums[BLOCKS_M][BLOCKS_N][4], scalar beta)
{
    UNROLLED(turn, OWN_COLS / COLS_AT_ONCE) {
        const int first = turn * COLS_AT_ONCE, left = col + 4 * first;
        run values[COLS_AT_ONCE][OWN_RUNS];

        UNROLLED(j, COLS_AT_ONCE)
            UNROLLED(i, OWN_RUNS)
                values[j][i] = own_sums(sums, i, first + j);
        times_alpha(alpha, values);
        if (!is_zero(beta)) {
            UNROLLED(j, COLS_AT_ONCE)
                UNROLLED(i, OWN_RUNS)
                    values[j][i] +=
                        beta_times_run(t, plain, row + 8 * RUN * i, left + j / 2 * 8 + j % 2, beta);
        }
        UNROLLED(j, COLS_AT_ONCE)
            UNROLLED(i, OWN_RUNS)
                store_run(t, plain, row + 8 * RUN * i, left + j / 2 * 8 + j % 2, values[j][i]);
    }
}

#endif
