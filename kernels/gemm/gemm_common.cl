/*
 * What the GEMM cores share: their arguments, and the rules for writing C.
 *
 * A core computes C = alpha A B' + beta C. B arrives transposed, so that both operands have one row
 * for each row or column of C and one column for each step of depth, and the same code reads both.
 * C is column-major. The grid's second dimension cuts the depth into slices, each with its own C.
 * Its first counts tiles of C, those of one item of a batch after those of another.
 */
#ifndef KERNELS_GEMM_COMMON_CL
#define KERNELS_GEMM_COMMON_CL

#include "kernels/common/batch.cl"

/* Loops that index a private array must unroll, or the array does not stay in registers. */
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

#define GEMM_ARGUMENTS                                                                             \
    scalar alpha, global const datum *a, struct shape a_batch, global const datum *b,              \
        struct shape b_batch, scalar beta, global datum *c, struct shape c_batch, int slice_depth, \
        TABLE, uint tiles

INLINE uint item_number(uint tiles)
{
    return (uint)GROUP_ID(0) / tiles;
}

/*
 * Moves the shapes to this group's item, and returns the number of its tile there. An item that
 * skips its inputs gets no depth. Its scalars can wait until the sums no longer need the registers.
 */
INLINE uint enter_item(struct shape *a, struct shape *b, struct shape *c, TABLE, uint tiles)
{
    const uint item = item_number(tiles);

    select_item(a, table, item);
    select_item(b, table, item);
    select_item(c, table, item);
    if (item_skips_inputs(c, table, item))
        a->cols = b->cols = 0;
    return (uint)GROUP_ID(0) - item * tiles;
}

/* The first step of depth in this group's slice, and their number. */
INLINE long slice_start(int slice_depth)
{
    return (long)GROUP_ID(1) * slice_depth;
}

INLINE int slice_length(const struct shape *operand, int slice_depth)
{
    return (int)min(operand->cols - slice_start(slice_depth), (long)slice_depth);
}

/* A block of C, in its own coordinates, which are small enough for 32 bits. */
struct tile {
    global datum *at;
    long step;
    int rows, cols;
    int below, above, diagonal; /* values of i - j, as in struct shape */
    bool hermitian;
};

INLINE int saturate(long x)
{
    return (int)clamp(x, (long)-INT_MAX, (long)INT_MAX);
}

/* The block at (i, j) of this slice's C, as far as it is within C. */
INLINE struct tile tile_at(global datum *c, const struct shape *s, long i, long j, int rows,
                           int cols)
{
    struct tile t;

    t.at = c + s->offset + i * s->row_step + (j + (long)GROUP_ID(1) * s->cols) * s->col_step;
    t.step = s->col_step;
    t.rows = (int)min(s->rows - i, (long)rows);
    t.cols = (int)min(s->cols - j, (long)cols);
    t.below = saturate(s->below - (i - j));
    t.above = saturate(s->above + (i - j));
    t.diagonal = saturate(j - i);
    t.hermitian = IS_COMPLEX && s->mirror == MIRROR_HERMITIAN;
    return t;
}

INLINE bool tile_is_empty(const struct tile *t)
{
    return 1 - t->cols > t->below || 1 - t->rows > t->above;
}

/* Whether it has this size and is clear of a triangle's edge, so that no element needs a test. */
INLINE bool tile_is_plain(const struct tile *t, int rows, int cols)
{
    return t->rows == rows && t->cols == cols && rows <= t->below && cols <= t->above;
}

INLINE bool tile_has(const struct tile *t, int i, int j)
{
    return (i < t->rows) & (j < t->cols) & (i - j <= t->below) & (j - i <= t->above);
}

INLINE global datum *tile_element(const struct tile *t, int i, int j)
{
    return t->at + j * t->step + i;
}

INLINE scalar tile_load(const struct tile *t, int i, int j)
{
    return tile_has(t, i, j) ? FETCH(tile_element(t, i, j)) : from_real(0);
}

INLINE void tile_store(const struct tile *t, int i, int j, scalar value)
{
    if (t->hermitian && i - j == t->diagonal)
        value = from_real(real_part(value));
    if (tile_has(t, i, j))
        STORE(tile_element(t, i, j), value);
}

/*
 * Whether beta scales each part of C on its own. A complex product would turn an infinity into NaN
 * where beta is 1, and would let in the unspecified imaginary parts of a Hermitian diagonal.
 */
INLINE bool beta_is_real(const struct tile *t, scalar beta)
{
    return !IS_COMPLEX || t->hermitian || equals_real(beta, 1);
}

INLINE scalar times_beta(const struct tile *t, scalar beta, scalar old)
{
    return beta_is_real(t, beta) ? real_part(beta) * old : times(beta, old);
}

/* Sets one element to alpha sum + beta C. */
INLINE void tile_update(const struct tile *t, int i, int j, scalar alpha, scalar sum, scalar beta)
{
    scalar value = times(alpha, sum);

    if (!equals_real(beta, 0))
        value += times_beta(t, beta, tile_load(t, i, j));
    tile_store(t, i, j, value);
}

#endif
