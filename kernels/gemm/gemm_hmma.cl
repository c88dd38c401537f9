/*
 * The GEMM core for half precision on NVIDIA's tensor cores from SM8.0 on. The sums are floats.
 *
 * gemm_ring.cl defines its stages and phases. Each line of an operand (see gemm_gpu.cl) must start
 * on a 16-byte boundary. A "piece" is the 16 bytes of a line that one copy moves, and a "block" is
 * 16 rows of an operand at the 16 depths of one phase.
 */
#include "kernels/gemm/gemm_ring.cl"

/* This needs ITEMS. */
#include "kernels/gemm/gemm_half.cl"

#define PIECE 8
#define BLOCK 16
#define BLOCKS_M (WARP_M / BLOCK)
#define BLOCKS_N (WARP_N / BLOCK)
#define PHASES (DEPTH / BLOCK)
#define MAX_COPIES ((TILE_M > TILE_N ? TILE_M : TILE_N) * DEPTH / (PIECE * ITEMS))

#define A_BYTES (2 * TILE_M * DEPTH)
#define STAGE_BYTES (2 * (TILE_M + TILE_N) * DEPTH)
#define RING_BYTES (STAGES * STAGE_BYTES)

/*
 * The warps across a tile take its blocks of columns in turn. So one block from each is a strip of
 * adjacent columns, and the sums are written a strip at a time, through the ring's memory.
 */
#define STRIP (BLOCK * WARPS_N)
#define SUMS_BYTES (4 * STRIP * SUMS_PITCH)

/* What one work-item needs to copy its part of an operand, and to read its fragments. */
struct operand {
    struct cursor source; /* where its first copy into the next stage reads */
    uint target;          /* the byte of a stage at which that copy writes */
    int copies, line_gap; /* its copies for each stage, and how many lines apart they are */
    uint fragment;     /* the byte of a stage that it gives when its warp loads its first block */
    int start, pieces; /* the operand's first byte in a stage, and the pieces in each line */
    bool by_depth;
};

/*
 * A stage stores each operand in the orientation that it has in global memory. The layout is
 * swizzled: a piece's place is XORed with its line's number, so that the same piece of eight lines
 * in a row covers all the banks of local memory.
 */
INLINE uint piece_offset(const struct operand *x, uint line, uint piece)
{
    return 16 * (line * x->pieces + (piece ^ (x->pieces == 4 ? line / 2 % 4 : line % 8)));
}

/*
 * In each stage the operand has `rows` rows, and this warp's first block begins at `warp_row`. The
 * quarters of a block are loaded in the order that its side of the instruction takes them.
 */
INLINE struct operand operand_at(struct cursor source, bool by_depth, int start, int rows,
                                 uint warp_row, bool is_left)
{
    const uint item = get_local_id(0), quarter = item % 32 / 8;
    const uint row = warp_row + 8 * (is_left ? quarter % 2 : quarter / 2);
    const uint depth = 8 * (is_left ? quarter / 2 : quarter % 2);
    struct operand x;

    x.by_depth = by_depth;
    x.start = start;
    x.pieces = (by_depth ? DEPTH : rows) / PIECE;
    x.source = source;
    cursor_skip(&x.source, item % x.pieces * PIECE, item / x.pieces);
    x.target = piece_offset(&x, item / x.pieces, item % x.pieces);
    x.line_gap = ITEMS / x.pieces;
    x.copies = rows * DEPTH / (PIECE * ITEMS);
    x.fragment = by_depth ? piece_offset(&x, row + item % 8, depth / PIECE)
                          : piece_offset(&x, depth + item % 8, row / PIECE);
    return x;
}

/*
 * Loads the block that is `rows` on from the warp's first. That distance, in pieces, has no bit in
 * common with the first block's position, so XOR adds it within the swizzle.
 */
INLINE uint4 load_block(local_address stage, const struct operand *x, int rows, int phase)
{
    const int lines = x->by_depth ? rows : phase * BLOCK;
    const int pieces = (x->by_depth ? phase * BLOCK : rows) / PIECE;

    return load_matrices(stage + (x->fragment ^ 16 * (pieces % 8)) + x->start +
                             16 * (lines * x->pieces + pieces / 8 * 8),
                         !x->by_depth);
}

/*
 * Starts one of `parts` equal parts of the copies that fill a stage. With `checked`, it writes
 * zeros for all that lies outside the operand.
 */
INLINE void fill_part(local_address stage, const struct operand *x, int part, int parts,
                      bool checked)
{
    const int bytes = 2 * clamp(x->source.elements, 0, PIECE);

    UNROLLED(i, MAX_COPIES) {
        const int line = i * x->line_gap;
        const local_address to = stage + x->target + x->start + 16 * line * x->pieces;
        global const half *from = x->source.at + line * x->source.step;

        if (i >= x->copies || i * parts / x->copies != part)
            continue;
        if (checked)
            copy_part_async(to, from, line < x->source.lines ? bytes : 0);
        else
            copy_16_async(to, from);
    }
}

/*
 * Multiplies a block of B by all of the warp's blocks of A. The instruction's left factor is B, so
 * that an item's adjacent sums are adjacent in C.
 */
INLINE void add_products(float sums[2 * BLOCKS_M][4], const uint4 a[BLOCKS_M], uint4 b)
{
    UNROLLED(i, 2 * BLOCKS_M)
        mma_m16n8k16(sums[i], b, i % 2 ? a[i / 2].hi : a[i / 2].lo);
}

kernel GROUP_SIZE(ITEMS, 1) void gemm(GEMM_ARGUMENTS, int is_slice)
{
    local float space[(RING_BYTES > SUMS_BYTES ? RING_BYTES : SUMS_BYTES) / 4]
        __attribute__((aligned(128)));
    struct shape a_shape = a_batch, b_shape = b_batch, c_shape = c_batch;
    const uint number = enter_item(&a_shape, &b_shape, &c_shape, table, tiles);
    const long2 origin = tile_origin(&c_shape, a_shape.cols, number, TILE_M, TILE_N);
    const struct tile tile = tile_at(c, &c_shape, origin.x, origin.y, TILE_M, TILE_N);

    if (tile_is_empty(&tile))
        return;

    const uint warp = (uint)get_local_id(0) / 32, lane = (uint)get_local_id(0) % 32;
    const uint warp_row = warp % WARPS_M * WARP_M, warp_col = warp / WARPS_M * BLOCK;
    const bool whole_tile = tile.rows == TILE_M && tile.cols == TILE_N;
    struct operand x =
        operand_at(cursor_at(a, &a_shape, A_BY_DEPTH, origin.x, tile.rows, slice_depth), A_BY_DEPTH,
                   0, TILE_M, warp_row, false);
    struct operand y =
        operand_at(cursor_at(b, &b_shape, B_BY_DEPTH, origin.y, tile.cols, slice_depth), B_BY_DEPTH,
                   A_BYTES, TILE_N, warp_col, true);
    const local_address ring = LOCAL_ADDRESS(space), last = ring + (STAGES - 1) * STAGE_BYTES;
    local_address stage = ring, vacant = last;
    int depth = slice_length(&a_shape, slice_depth);
    float sums[BLOCKS_N][2 * BLOCKS_M][4] = { 0 };
    uint4 a_blocks[2][BLOCKS_M], b_blocks[2][BLOCKS_N]; /* for even and for odd phases */

    UNROLLED(s, STAGES - 1) {
        fill_part(ring + s * STAGE_BYTES, &x, 0, 1, true);
        fill_part(ring + s * STAGE_BYTES, &y, 0, 1, true);
        end_fill(&x.source, &y.source);
    }
    await_stage();
    UNROLLED(i, BLOCKS_M)
        a_blocks[0][i] = load_block(stage, &x, i * BLOCK, 0);
    UNROLLED(j, BLOCKS_N)
        b_blocks[0][j] = load_block(stage, &y, j * STRIP, 0);

    /*
     * Each phase loads the blocks for the next one, and all but the last start some of the copies
     * that refill the vacant stage. The loop is compiled twice: first for as long as those copies
     * are all inside the operands, and then with checks.
     */
    UNROLLED(checked, 2) {
        const int least = checked ? 1 : whole_tile ? STAGES * DEPTH : INT_MAX;

#pragma unroll 1
        for (; depth >= least; depth -= DEPTH) {
            UNROLLED(phase, PHASES) {
                const int next = (phase + 1) % PHASES;

                if (next == 0) {
                    end_fill(&x.source, &y.source);
                    await_stage();
                    vacant = stage;
                    stage = stage == last ? ring : stage + STAGE_BYTES;
                }
                UNROLLED(i, BLOCKS_M)
                    a_blocks[next % 2][i] = load_block(stage, &x, i * BLOCK, next);
                UNROLLED(j, BLOCKS_N) {
                    b_blocks[next % 2][j] = load_block(stage, &y, j * STRIP, next);
                    add_products(sums[j], a_blocks[phase % 2], b_blocks[phase % 2][j]);
                    fill_part(vacant, &x, phase * BLOCKS_N + j, (PHASES - 1) * BLOCKS_N, checked);
                    fill_part(vacant, &y, phase * BLOCKS_N + j, (PHASES - 1) * BLOCKS_N, checked);
                }
            }
        }
    }
    await_all_copies();

    local float *own = space + (warp_col + lane / 4) * SUMS_PITCH + warp_row + lane % 4 * 2;

    select_scalars(&c_shape, table, item_number(tiles), &alpha, &beta);
    UNROLLED(j, BLOCKS_N) {
        const struct tile strip =
            tile_at(c, &c_shape, origin.x, origin.y + j * STRIP, TILE_M, STRIP);

        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED(i, 2 * BLOCKS_M) {
            *(local float2 *)(own + 8 * i) = (float2)(sums[j][i][0], sums[j][i][1]);
            *(local float2 *)(own + 8 * i + 8 * SUMS_PITCH) =
                (float2)(sums[j][i][2], sums[j][i][3]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (strip.cols > 0)
            write_sums(c, &c_shape, &strip, STRIP, alpha, space, beta, is_slice);
    }
}
