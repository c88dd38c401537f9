/*
 * The GEMM core for half precision on Hopper's tensor cores, which accumulate in float.
 *
 * A work-group computes a TILE_M x TILE_N tile of C, and each warpgroup (128 work-items) computes
 * 64 columns of that. A "stage" is a buffer in local memory that holds DEPTH steps along k of both
 * operands. Asynchronous copies fill a ring of STAGES stages, and the tensor cores read both
 * operands straight from there, in either orientation. Each line of an operand (see gemm_gpu.cl)
 * must start on a 16-byte boundary.
 */
#define ITEMS (2 * TILE_N)

#include "kernels/gemm/gemm_gpu.cl"
#include "kernels/gemm/gemm_half.cl"
#include "kernels/gemm/ptx.cl"

/*
 * The OpenCL driver compiles for a target that lacks wgmma. So those instructions are emitted as
 * PTX comments with this prefix, which the daemon removes when it loads the program.
 */
#define SM90A "//90a "

#define DEPTH 64

/*
 * A stage consists of squares of 64 x 64 elements, first those of A and then those of B. Each line
 * of a square consists of 8 pieces; a piece is the PIECE elements (16 bytes) that one copy moves.
 */
#define PIECE 8
#define LINE_BYTES 128
#define SQUARE_BYTES (64 * LINE_BYTES)
#define A_SQUARES (TILE_M / 64)
#define B_SQUARES (TILE_N / 64)
#define STAGE_BYTES ((A_SQUARES + B_SQUARES) * SQUARE_BYTES)
#define RING_BYTES (STAGES * STAGE_BYTES)
#define RING_ALIGNMENT 1024

/* After the last product, the ring's memory is reused for the sums. */
#define SUMS_BYTES (TILE_N * SUMS_PITCH * 4)

/*
 * The sums live in PTX registers that the inline assembly declares, 32 for each square of A, so the
 * compiler does not know of them. If it moved one while a product was running, the assembler would
 * make every product wait for the previous one.
 */
#define EIGHT(x) x "0, " x "1, " x "2, " x "3, " x "4, " x "5, " x "6, " x "7"
#define SUMS(x) EIGHT(x "_0") ", " EIGHT(x "_1") ", " EIGHT(x "_2") ", " EIGHT(x "_3")

#if TILE_M == 64
#define FOR_SQUARES(f) f(0)
#define ALL_SUMS SUMS("sum0")
#elif TILE_M == 128
#define FOR_SQUARES(f) f(0) f(1)
#define ALL_SUMS SUMS("sum0") ", " SUMS("sum1")
#else
#define FOR_SQUARES(f) f(0) f(1) f(2) f(3)
#define ALL_SUMS SUMS("sum0") ", " SUMS("sum1") ", " SUMS("sum2") ", " SUMS("sum3")
#endif

/*
 * Expands f(register name, first row) for each 16 rows of a square. Of those rows a work-item holds
 * eight sums: two pairs in each of two columns.
 */
#define FOR_EIGHTS(f, square)                                                                      \
    f("sum" #square "_0", square * 64) f("sum" #square "_1", square * 64 + 16)                     \
        f("sum" #square "_2", square * 64 + 32) f("sum" #square "_3", square * 64 + 48)

#define TEXT_(x) #x
#define TEXT(x) TEXT_(x)
#define PRODUCT "wgmma.mma_async.sync.aligned.m64n" TEXT(TILE_M) "k16.f32.f16.f16"

/* Copies this item's pieces of one square into a stage, with zeros for all that lies outside. */
INLINE void fill(uint to, const struct cursor *x, bool by_depth, int square, bool inside)
{
    UNROLLED(i, 64 * PIECE / ITEMS) {
        const int line = i * (ITEMS / PIECE) + (by_depth ? square * 64 : 0);
        const int element = by_depth ? 0 : square * 64;
        const int count = line < x->lines ? clamp(x->elements - element, 0, PIECE) : 0;
        const uint address = to + square * SQUARE_BYTES + i * (ITEMS / PIECE) * LINE_BYTES;
        global const half *from = x->at + line * x->step + element;

        if (inside)
            copy_16_async(address, from);
        else
            copy_part_async(address, from, 2 * count);
    }
}

INLINE void fill_squares(uint to, const struct cursor *a, const struct cursor *b, bool inside)
{
    UNROLLED(square, A_SQUARES)
        fill(to, a, A_BY_DEPTH, square, inside);
    UNROLLED(square, B_SQUARES)
        fill(to + A_SQUARES * SQUARE_BYTES, b, B_BY_DEPTH, square, inside);
}

/*
 * Starts filling a stage. `depth` is how many steps along k remain to be copied. Only a stage at an
 * edge of the operands needs bounds checks.
 */
INLINE void fill_stage(uint stage, struct cursor *a, struct cursor *b, int depth, bool whole_tile)
{
    /*
     * The tensor cores expect a swizzled layout: a piece's position is XORed with its line's
     * number.
     */
    const uint line = (uint)get_local_id(0) / PIECE, piece = (uint)get_local_id(0) % PIECE;
    const uint to = stage + line * LINE_BYTES + (piece ^ line % 8) * 16;

    if (whole_tile && depth >= DEPTH)
        fill_squares(to, a, b, true);
    else if (depth > 0)
        fill_squares(to, a, b, false);
    commit_copies();
    cursor_descend(a, A_BY_DEPTH, DEPTH);
    cursor_descend(b, B_BY_DEPTH, DEPTH);
}

/*
 * Builds wgmma's matrix descriptor for 16 steps along k: the start address, two strides, and the
 * swizzle mode.
 */
INLINE ulong descriptor(uint square, bool by_depth, int phase)
{
    const uint start = square + phase * (by_depth ? 32 : 16 * LINE_BYTES);

    return (start & 0x3ffff) >> 4 | (ulong)(by_depth ? 1 : SQUARE_BYTES >> 4) << 16 |
           (ulong)(8 * LINE_BYTES >> 4) << 32 | 1ul << 62;
}

/* The instruction's left factor is B, so that an item's adjacent sums are adjacent in C. */
INLINE void start_products(uint stage)
{
    const uint own_b = stage + (A_SQUARES + (uint)get_local_id(0) / 128) * SQUARE_BYTES;

    __asm__ volatile(SM90A "wgmma.fence.sync.aligned;" ::: "memory");
    UNROLLED(phase, DEPTH / 16)
        __asm__ volatile(SM90A PRODUCT " {" ALL_SUMS "}, %0, %1, 1, 1, 1, %2, %3;"
                         :
                         : "l"(descriptor(own_b, B_BY_DEPTH, phase)),
                           "l"(descriptor(stage, A_BY_DEPTH, phase)), "n"(!B_BY_DEPTH),
                           "n"(!A_BY_DEPTH));
    __asm__ volatile(SM90A "wgmma.commit_group.sync.aligned;" ::: "memory");
}

#define CLEAR_FOUR(a, b, c, d)                                                                     \
    "mov.b32 " a ", 0; mov.b32 " b ", 0; mov.b32 " c ", 0; mov.b32 " d ", 0;"
#define CLEAR(x, row)                                                                              \
    __asm__ volatile(".reg .f32 " EIGHT(x) ";" CLEAR_FOUR(x "0", x "1", x "2", x "3")              \
                         CLEAR_FOUR(x "4", x "5", x "6", x "7"));
#define CLEAR_SQUARE(square) FOR_EIGHTS(CLEAR, square)

#define SAVE_PAIR(a, b, bytes)                                                                     \
    __asm__ volatile("st.shared.v2.f32 [%0], {" a ", " b "};" : : "r"(own + (bytes)) : "memory");
#define SAVE(x, row)                                                                               \
    SAVE_PAIR(x "0", x "1", 4 * (row))                                                             \
    SAVE_PAIR(x "2", x "3", 4 * (row + 8 * SUMS_PITCH))                                            \
    SAVE_PAIR(x "4", x "5", 4 * (row + 8))                                                         \
    SAVE_PAIR(x "6", x "7", 4 * (row + 8 + 8 * SUMS_PITCH))
#define SAVE_SQUARE(square) FOR_EIGHTS(SAVE, square)

kernel GROUP_SIZE(ITEMS, 1) void gemm(GEMM_ARGUMENTS, int is_slice)
{
    local char space[(RING_BYTES > SUMS_BYTES ? RING_BYTES : SUMS_BYTES) + RING_ALIGNMENT];
    const uint slack = -(uint)(size_t)space % RING_ALIGNMENT, ring = (uint)(size_t)space + slack;
    struct shape a_shape = a_batch, b_shape = b_batch, c_shape = c_batch;
    const uint number = enter_item(&a_shape, &b_shape, &c_shape, table, tiles);
    const long2 origin = tile_origin(&c_shape, a_shape.cols, number, TILE_M, TILE_N);
    const struct tile tile = tile_at(c, &c_shape, origin.x, origin.y, TILE_M, TILE_N);

    FOR_SQUARES(CLEAR_SQUARE)
    if (tile_is_empty(&tile))
        return;

    const uint id = get_local_id(0);
    const bool whole_tile = tile.rows == TILE_M && tile.cols == TILE_N;
    struct cursor left = cursor_at(a, &a_shape, A_BY_DEPTH, origin.x, tile.rows, slice_depth);
    struct cursor right = cursor_at(b, &b_shape, B_BY_DEPTH, origin.y, tile.cols, slice_depth);
    int depth = slice_length(&a_shape, slice_depth);

    cursor_skip(&left, id % PIECE * PIECE, id / PIECE);
    cursor_skip(&right, id % PIECE * PIECE, id / PIECE);
    UNROLLED(s, STAGES - 2)
        fill_stage(ring + s * STAGE_BYTES, &left, &right, depth - s * DEPTH, whole_tile);

        /* Two stages are in use at once, as one step's products overlap the next step's. */
#pragma unroll 1
    for (uint step = 0; depth > 0; depth -= DEPTH, step++) {
        __asm__ volatile("cp.async.wait_group %0; fence.proxy.async.shared::cta;" ::"n"(STAGES - 3)
                         : "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        start_products(ring + step % STAGES * STAGE_BYTES);
        fill_stage(ring + (step + STAGES - 2) % STAGES * STAGE_BYTES, &left, &right,
                   depth - (STAGES - 2) * DEPTH, whole_tile);
        __asm__ volatile(SM90A "wgmma.wait_group.sync.aligned 1;" ::: "memory");
    }
    __asm__ volatile(SM90A "wgmma.wait_group.sync.aligned 0;" ::: "memory");
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint own = ring + 4 * ((id / 32 * 16 + id % 32 / 4) * SUMS_PITCH + id % 4 * 2);
    local const float *sums = (local const float *)(space + slack);

    FOR_SQUARES(SAVE_SQUARE)
    barrier(CLK_LOCAL_MEM_FENCE);
    select_scalars(&c_shape, table, item_number(tiles), &alpha, &beta);
    write_sums(c, &c_shape, &tile, TILE_N, alpha, sums, beta, is_slice);
}
