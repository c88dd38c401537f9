/*
 * The GEMM core for NVIDIA's double-precision tensor cores. On some cards they are faster than the
 * single-precision units too, so floats are converted to double as they are read, and their sums
 * are rounded once at the end.
 */
#include "kernels/gemm/gemm_mma_sums.cl"
#include "kernels/gemm/gemm_ring.cl"

/* A phase is as deep as one product of blocks. */
#define MMA_K (IS_COMPLEX ? 4 : 8)
#define PHASES (DEPTH / MMA_K)

/* Whether a stage past the end of the operands is left unfilled. The test needs spare registers. */
#define SKIPS_EMPTY_STAGES (IS_REAL_DOUBLE && !MISALIGNED && WARP_M * WARP_N <= 1024)

/*
 * The number of elements in one asynchronous copy. A copy must be aligned to its size, and lie
 * either wholly inside the operand or wholly outside.
 */
#define WIDTH (MISALIGNED ? 1 : 16 / (int)sizeof(scalar))
#define MAX_COPIES ((TILE_M > TILE_N ? TILE_M : TILE_N) * DEPTH / (WIDTH * ITEMS))

/*
 * A stage stores each operand in the orientation that it has in global memory. Lines are padded so
 * that a warp's fragments come from all the banks of local memory.
 */
#define LENGTH(rows, by_depth) ((by_depth) ? DEPTH : (rows))
#define LINES(rows, by_depth) ((by_depth) ? (rows) : DEPTH)
#define PITCH(rows, by_depth) (LENGTH(rows, by_depth) + ((by_depth) ? 4 : 32 / (int)sizeof(scalar)))
#define A_SIZE (LINES(TILE_M, A_BY_DEPTH) * PITCH(TILE_M, A_BY_DEPTH))
#define B_SIZE (LINES(TILE_N, B_BY_DEPTH) * PITCH(TILE_N, B_BY_DEPTH))
#define STAGE_SIZE (A_SIZE + B_SIZE)

/* What one work-item needs to copy its part of an operand, and to read its fragments. */
struct operand {
    struct cursor source; /* where its first copy into the next stage reads */
    int target;           /* the index in a stage at which that copy writes */
    int copies, line_gap; /* its copies for each stage, and how many lines apart they are */
    int fragment;         /* the index in a stage of the first element that it multiplies */
    int pitch;
    bool by_depth;
};

INLINE int stage_index(const struct operand *x, int row, int depth)
{
    return x->by_depth ? row * x->pitch + depth : depth * x->pitch + row;
}

/*
 * In each stage the operand has `rows` rows, stored from index `start`. This work-item's first is
 * `row`.
 */
INLINE struct operand operand_at(struct cursor source, bool by_depth, int start, int rows, int row)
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
    x.fragment = start + stage_index(&x, row, item % 4);
    return x;
}

#if MISALIGNED
#define CACHE "ca"
#else
#define CACHE "cg"
#endif

/* Starts copying WIDTH elements or, outside the operand, filling their place with zeros. */
INLINE void copy_async(local scalar *to, global const scalar *from, bool inside)
{
    COPY_ASYNC(CACHE, LOCAL_ADDRESS(to), from, WIDTH * (int)sizeof(scalar), inside);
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

/*
 * Returns this work-item's fragment of a block of A, which is in two rows and at two depths.
 *
 * In a complex product, the two rows produce the real and the imaginary part of C, and the two
 * depths are multiplied by the real and the imaginary part of B.
 */
INLINE double4 a_fragment(local const scalar *stage, const struct operand *a, int block, int phase,
                          bool conj_a, bool conj_b)
{
    local const scalar *p = stage + a->fragment + stage_index(a, block * MMA_M, phase * MMA_K);

#if IS_COMPLEX
    const double2 z = convert_double2(*p);

    return (double4)(z.x, negated_if(conj_a, z.y), negated_if(conj_a == conj_b, z.y),
                     negated_if(conj_b, z.x));
#elif RUN == 2
    return (double4)(convert_double2(*(local const run *)p),
                     convert_double2(*(local const run *)(p + stage_index(a, 0, 4))));
#else
    return (double4)(p[0], p[stage_index(a, 8, 0)], p[stage_index(a, 0, 4)],
                     p[stage_index(a, 8, 4)]);
#endif
}

/* Returns this work-item's fragment of a block of B. */
INLINE double2 b_fragment(local const scalar *stage, const struct operand *b, int block, int phase)
{
    local const scalar *p = stage + b->fragment + stage_index(b, block * MMA_N, phase * MMA_K);

#if IS_COMPLEX
    return convert_double2(*p);
#else
    return (double2)(p[0], p[stage_index(b, 0, 4)]);
#endif
}

/*
 * Multiplies a block of A by all of the warp's blocks of B. Before SM9.0 each pair takes four small
 * instructions, in an order that keeps those with the same sums apart.
 */
INLINE void add_products(double sums[BLOCKS_N][4], double4 a, const double2 b[BLOCKS_N])
{
#if NVIDIA_SM >= 90
    UNROLLED(j, BLOCKS_N)
        mma_m16n8k8(sums[j], a, b[j]);
#else
    UNROLLED(j, BLOCKS_N) {
        mma_m8n8k4(sums[j], a.x, b[j].x);
        mma_m8n8k4(sums[j] + 2, a.y, b[j].x);
    }
    UNROLLED(j, BLOCKS_N) {
        mma_m8n8k4(sums[j], a.z, b[j].y);
        mma_m8n8k4(sums[j] + 2, a.w, b[j].y);
    }
#endif
}

kernel GROUP_SIZE(ITEMS, 1) void gemm(GEMM_ARGUMENTS)
{
    local scalar ring[STAGES * STAGE_SIZE] __attribute__((aligned(128)));
    struct shape a_shape = a_batch, b_shape = b_batch, c_shape = c_batch;
    uint number = (uint)GROUP_ID(0);

    /*
     * An ordinary call need not wait for the division that finds the item of a batch. Inside
     * enter_item, this test would cost gemm_tiled registers, and so speed.
     */
    if (number >= tiles || (a_shape.item_list | b_shape.item_list | c_shape.item_list))
        number = enter_item(&a_shape, &b_shape, &c_shape, table, tiles);

    const long2 origin = enter_tile(&a_shape, &b_shape, &c_shape, number, TILE_M, TILE_N);
    const struct tile tile = tile_at(c, &c_shape, origin.x, origin.y, TILE_M, TILE_N);

    if (tile_is_empty(&tile))
        return;

    const uint warp = (uint)get_local_id(0) / 32, lane = (uint)get_local_id(0) % 32;
    const int row = warp % WARPS_M * WARP_M + lane / 4 * RUN, warp_col = warp / WARPS_M * WARP_N;
    const bool conj_a = a_shape.conj, conj_b = b_shape.conj;
    struct operand left =
        operand_at(cursor_at(a, &a_shape, A_BY_DEPTH, origin.x, tile.rows, slice_depth), A_BY_DEPTH,
                   0, TILE_M, row);
    struct operand right =
        operand_at(cursor_at(b, &b_shape, B_BY_DEPTH, origin.y, tile.cols, slice_depth), B_BY_DEPTH,
                   A_SIZE, TILE_N, warp_col + lane / 4);
    local scalar *stage = ring, *vacant = ring + (STAGES - 1) * STAGE_SIZE;
    double sums[BLOCKS_M][BLOCKS_N][4] = { 0 };
    double4 a_now[BLOCKS_M];
    double2 b_now[BLOCKS_N], b_next[BLOCKS_N];

    UNROLLED(s, STAGES - 1) {
        fill_part(ring + s * STAGE_SIZE, &left, 0, 1);
        fill_part(ring + s * STAGE_SIZE, &right, 0, 1);
        end_fill(&left.source, &right.source);
    }
    await_stage();
    UNROLLED(i, BLOCKS_M)
        a_now[i] = a_fragment(stage, &left, i, 0, conj_a, conj_b);
    UNROLLED(j, BLOCKS_N)
        b_next[j] = b_fragment(stage, &right, j, 0);

    /*
     * Each phase loads the fragments for the next one, so that the last phase of a stage can do its
     * products after the barrier. The copies that refill the vacant stage are spread over the other
     * phases. Past the end of the operands, copies read nothing and write zeros. The very last
     * phase loads fragments that are never multiplied, so their stage need not have been filled.
     */
    for (int depth = slice_length(&a_shape, slice_depth); depth > 0; depth -= DEPTH) {
        UNROLLED(phase, PHASES) {
            const int next = (phase + 1) % PHASES;

            if (next == 0) {
                end_fill(&left.source, &right.source);
                await_stage();
                vacant = stage;
                stage = stage == ring + (STAGES - 1) * STAGE_SIZE ? ring : stage + STAGE_SIZE;
            }
            UNROLLED(j, BLOCKS_N) {
                b_now[j] = b_next[j];
                b_next[j] = b_fragment(stage, &right, j, next);
            }
            UNROLLED(i, BLOCKS_M) {
                add_products(sums[i], a_now[i], b_now);
                a_now[i] = a_fragment(stage, &left, i, next, conj_a, conj_b);
                if (SKIPS_EMPTY_STAGES && depth <= (STAGES - 1) * DEPTH)
                    continue;
                fill_part(vacant, &left, phase * BLOCKS_M + i, (PHASES - 1) * BLOCKS_M);
                fill_part(vacant, &right, phase * BLOCKS_M + i, (PHASES - 1) * BLOCKS_M);
            }
        }
    }

    const int col = warp_col + lane % 4 * 2;

    select_scalars(&c_shape, table, item_number(tiles), &alpha, &beta);
    if (tile_is_plain(&tile, TILE_M, TILE_N) && (c_shape.offset | c_shape.col_step) % RUN == 0)
        write_sums(&tile, true, row, col, alpha, sums, beta);
    else
        write_sums(&tile, false, row, col, alpha, sums, beta);
    /*
     * Copies may still be writing zeros, and must end before another work-group gets this local
     * memory.
     */
    await_all_copies();
}
