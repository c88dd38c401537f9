/*
 * The GEMM core for NVIDIA's double-precision tensor cores. They outrun the single-precision units
 * too, so floats are widened on their way in, and their sums rounded once at the end.
 *
 * A group computes TILE_M x TILE_N of C, and each of its warps WARP_M x WARP_N. Asynchronous copies
 * keep a ring of STAGES stages, each DEPTH deep, filled ahead of the products.
 */
#include "kernels/gemm_gpu.cl"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define WARPS_M (TILE_M / WARP_M)
#define ITEMS (32 * WARPS_M * (TILE_N / WARP_N))

/* One instruction multiplies 16 x 8 by 8 x 8 reals. A complex element of A takes 2 x 2 of them. */
#define MMA_M (IS_COMPLEX ? 8 : 16)
#define MMA_N 8
#define MMA_K (IS_COMPLEX ? 4 : 8)
#define BLOCKS_M (WARP_M / MMA_M)
#define BLOCKS_N (WARP_N / MMA_N)
#define PHASES (DEPTH / MMA_K)

/* Elements in one copy, which must be aligned to its size, and all inside the operand or none. */
#define WIDTH (MISALIGNED ? 1 : 16 / (int)sizeof(scalar))
#define MAX_COPIES ((TILE_M > TILE_N ? TILE_M : TILE_N) * DEPTH / (WIDTH * ITEMS))

/* A stage keeps each operand's orientation. The padding spreads a fragment over all the banks. */
#define LENGTH(rows, by_depth) ((by_depth) ? DEPTH : (rows))
#define LINES(rows, by_depth) ((by_depth) ? (rows) : DEPTH)
#define PITCH(rows, by_depth) (LENGTH(rows, by_depth) + ((by_depth) ? 4 : 32 / (int)sizeof(scalar)))
#define A_SIZE (LINES(TILE_M, A_BY_DEPTH) * PITCH(TILE_M, A_BY_DEPTH))
#define B_SIZE (LINES(TILE_N, B_BY_DEPTH) * PITCH(TILE_N, B_BY_DEPTH))
#define STAGE_SIZE (A_SIZE + B_SIZE)

/* One item's dealings with one operand. */
struct operand {
    struct cursor source; /* of its first copy into the next stage */
    int target;           /* where in a stage that goes */
    int copies, line_gap; /* for each stage, and the lines between them */
    int fragment;         /* where in a stage its first element to multiply is */
    int pitch;
    bool by_depth;
};

INLINE int stage_index(const struct operand *x, int row, int depth)
{
    return x->by_depth ? row * x->pitch + depth : depth * x->pitch + row;
}

/* The operand takes `rows` rows from `start` on in each stage; this warp's begin at `warp_row`. */
INLINE struct operand operand_at(struct cursor source, bool by_depth, int start, int rows,
                                 int warp_row)
{
    const uint item = get_local_id(0), per_line = LENGTH(rows, by_depth) / WIDTH;
    const int element = item % per_line * WIDTH, line = item / per_line;
    struct operand x;

    x.by_depth = by_depth;
    x.pitch = PITCH(rows, by_depth);
    x.source = source;
    cursor_skip(&x.source, element, line);
    x.target = start + line * x.pitch + element;
    x.line_gap = ITEMS / per_line;
    x.copies = LINES(rows, by_depth) / x.line_gap;
    x.fragment = start + stage_index(&x, warp_row + item % 32 / 4, item % 4);
    return x;
}

/* Only a copy of 16 bytes may bypass the L1 cache. */
#if MISALIGNED
#define COPY "cp.async.ca.shared.global"
#else
#define COPY "cp.async.cg.shared.global"
#endif

/* Starts copying WIDTH elements or, outside the operand, filling their place with zeros. */
INLINE void copy_async(local scalar *to, global const scalar *from, bool inside)
{
    const uint address = (uint)(size_t)to;

    __asm__ volatile("{ .reg .pred skip; setp.eq.u32 skip, %3, 0; " COPY " [%0], [%1], %2, skip; }"
                     :
                     : "r"(address), "l"(from), "n"(WIDTH * (int)sizeof(scalar)),
                       "r"((uint)inside));
}

/* Starts one of `parts` equal parts of the copies that fill a stage. */
INLINE void fill_part(local scalar *stage, const struct operand *x, int part, int parts)
{
    const int lines = x->source.elements > 0 ? x->source.lines : 0;

    UNROLLED(i, MAX_COPIES) {
        const int line = i * x->line_gap;

        if (i < x->copies && i * parts / x->copies == part)
            copy_async(stage + x->target + line * x->pitch, x->source.at + line * x->source.step,
                       line < lines);
    }
}

/* Closes the copies into one stage, and moves on to the next. */
INLINE void end_fill(struct operand *a, struct operand *b)
{
    __asm__ volatile("cp.async.commit_group;");
    cursor_descend(&a->source, A_BY_DEPTH, DEPTH);
    cursor_descend(&b->source, B_BY_DEPTH, DEPTH);
}

/* Waits until the oldest stage being filled is complete, and every warp is done with the last. */
INLINE void await_stage(void)
{
    __asm__ volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* An integer operation, which does not compete with the products. */
INLINE double negated_if(bool negate, double x)
{
    uint2 words = as_uint2(x);

    words.y ^= negate ? 1u << 31 : 0;
    return as_double(words);
}

/*
 * An item's part of a block of A: the instruction's rows g and g + 8 at depth t, then at t + 4,
 * where g and t are its lane's quotient and remainder by 4. For a complex product the two rows give
 * the real and imaginary parts of C, and the two depths meet those of B.
 */
INLINE double4 a_fragment(local const scalar *stage, const struct operand *a, int block, int phase,
                          bool conj_a, bool conj_b)
{
    local const scalar *p = stage + a->fragment + stage_index(a, block * MMA_M, phase * MMA_K);

#if IS_COMPLEX
    const double2 z = convert_double2(*p);

    return (double4)(z.x, negated_if(conj_a, z.y), negated_if(conj_a == conj_b, z.y),
                     negated_if(conj_b, z.x));
#else
    return (double4)(p[0], p[stage_index(a, 8, 0)], p[stage_index(a, 0, 4)],
                     p[stage_index(a, 8, 4)]);
#endif
}

/* Likewise of B: column g at depths t and t + 4. */
INLINE double2 b_fragment(local const scalar *stage, const struct operand *b, int block, int phase)
{
    local const scalar *p = stage + b->fragment + stage_index(b, block * MMA_N, phase * MMA_K);

#if IS_COMPLEX
    return convert_double2(*p);
#else
    return (double2)(p[0], p[stage_index(b, 0, 4)]);
#endif
}

/* The sums are columns 2t and 2t + 1 of row g, then of row g + 8. */
INLINE void mma(double sums[4], double4 a, double2 b)
{
    __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
                     : "d"(a.x), "d"(a.y), "d"(a.z), "d"(a.w), "d"(b.x), "d"(b.y));
}

/* An item's elements of C are every eighth row of the warp's, in two of each eight columns. */
#define OWN_ROWS (WARP_M / 8)
#define OWN_COLS (WARP_N / 4)

INLINE scalar own_sum(double sums[BLOCKS_M][BLOCKS_N][4], int i, int j)
{
#if IS_COMPLEX
    return (scalar)((real)sums[i][j / 2][j % 2], (real)sums[i][j / 2][2 + j % 2]);
#else
    return (real)sums[i / 2][j / 2][i % 2 * 2 + j % 2];
#endif
}

/* All loads come before the first store, behind which they would have to wait in turn. */
INLINE void write_sums(const struct tile *t, bool plain, int row, int col, scalar alpha,
                       double sums[BLOCKS_M][BLOCKS_N][4], scalar beta)
{
    scalar values[OWN_COLS][OWN_ROWS];

    UNROLLED(j, OWN_COLS)
        UNROLLED(i, OWN_ROWS)
            values[j][i] = times(alpha, own_sum(sums, i, j));
    if (!equals_real(beta, 0)) {
        UNROLLED(j, OWN_COLS)
            UNROLLED(i, OWN_ROWS) {
                const int y = row + 8 * i, x = col + j / 2 * 8 + j % 2;

                values[j][i] +=
                    times_beta(t, beta, plain ? *tile_element(t, y, x) : tile_load(t, y, x));
            }
    }
    UNROLLED(j, OWN_COLS)
        UNROLLED(i, OWN_ROWS) {
            const int y = row + 8 * i, x = col + j / 2 * 8 + j % 2;

            if (plain)
                *tile_element(t, y, x) = values[j][i];
            else
                tile_store(t, y, x, values[j][i]);
        }
}

kernel GROUP_SIZE(ITEMS, 1) void gemm(GEMM_ARGUMENTS)
{
    local scalar ring[STAGES * STAGE_SIZE] __attribute__((aligned(128)));
    struct shape a_shape = a_batch, b_shape = b_batch, c_shape = c_batch;
    const uint number = enter_item(&a_shape, &b_shape, &c_shape, table, tiles);
    const long2 origin = tile_origin(&c_shape, number, TILE_M, TILE_N);
    const struct tile tile = tile_at(c, &c_shape, origin.x, origin.y, TILE_M, TILE_N);

    if (tile_is_empty(&tile))
        return;

    const uint warp = (uint)get_local_id(0) / 32, lane = (uint)get_local_id(0) % 32;
    const int warp_row = warp % WARPS_M * WARP_M, warp_col = warp / WARPS_M * WARP_N;
    const bool conj_a = a_shape.conj, conj_b = b_shape.conj;
    struct operand left =
        operand_at(cursor_at(a, &a_shape, A_BY_DEPTH, origin.x, tile.rows, slice_depth), A_BY_DEPTH,
                   0, TILE_M, warp_row);
    struct operand right =
        operand_at(cursor_at(b, &b_shape, B_BY_DEPTH, origin.y, tile.cols, slice_depth), B_BY_DEPTH,
                   A_SIZE, TILE_N, warp_col);
    local scalar *stage = ring, *vacant = ring + (STAGES - 1) * STAGE_SIZE;
    double sums[BLOCKS_M][BLOCKS_N][4] = { 0 };
    double4 a_now[BLOCKS_M];
    double2 b_now[BLOCKS_N], b_next[BLOCKS_N];

    UNROLLED(s, STAGES - 1) {
        fill_part(ring + s * STAGE_SIZE, &left, 0, 1);
        fill_part(ring + s * STAGE_SIZE, &right, 0, 1);
        end_fill(&left, &right);
    }
    await_stage();
    UNROLLED(i, BLOCKS_M)
        a_now[i] = a_fragment(stage, &left, i, 0, conj_a, conj_b);
    UNROLLED(j, BLOCKS_N)
        b_next[j] = b_fragment(stage, &right, j, 0);

    /*
     * Each phase loads the next one's fragments, so the last can run on past the barrier. The
     * others share the copies between them. Past the operands' end, copies read nothing.
     */
    for (int depth = slice_length(&a_shape, slice_depth); depth > 0; depth -= DEPTH) {
        UNROLLED(phase, PHASES) {
            const int next = (phase + 1) % PHASES;

            if (next == 0) {
                end_fill(&left, &right);
                await_stage();
                vacant = stage;
                stage = stage == ring + (STAGES - 1) * STAGE_SIZE ? ring : stage + STAGE_SIZE;
            }
            UNROLLED(j, BLOCKS_N) {
                b_now[j] = b_next[j];
                b_next[j] = b_fragment(stage, &right, j, next);
            }
            UNROLLED(i, BLOCKS_M) {
                UNROLLED(j, BLOCKS_N)
                    mma(sums[i][j], a_now[i], b_now[j]);
                a_now[i] = a_fragment(stage, &left, i, next, conj_a, conj_b);
                fill_part(vacant, &left, phase * BLOCKS_M + i, (PHASES - 1) * BLOCKS_M);
                fill_part(vacant, &right, phase * BLOCKS_M + i, (PHASES - 1) * BLOCKS_M);
            }
        }
    }

    const int row = warp_row + lane / 4, col = warp_col + lane % 4 * 2;

    select_scalars(&c_shape, table, item_number(tiles), &alpha, &beta);
    if (tile_is_plain(&tile, TILE_M, TILE_N))
        write_sums(&tile, true, row, col, alpha, sums, beta);
    else
        write_sums(&tile, false, row, col, alpha, sums, beta);
    /* The group's memory must not pass to another while zeros are still on their way into it. */
    __asm__ volatile("cp.async.wait_all;" ::: "memory");
}
