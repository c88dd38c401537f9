/*
 * The GEMM core for CPUs. Each work-group has a single work-item, and so runs as one thread.
 * gemm_common.cl defines the operands and "depth" (the k dimension).
 *
 * A work-group packs a block of up to MC x KC elements of A into local memory, which stays in the
 * L2 cache. It multiplies that block by one strip of B after another; a strip is NR rows of B, and
 * stays in L1. The sums for a tile of C, MV vectors high and NR columns wide, stay in registers.
 * Both operands may have any strides, but B is read fastest if it is contiguous along the depth.
 */
#include "kernels/gemm/gemm_common.cl"

/* A vector holds VW reals, complex elements being interleaved as in memory. */
typedef JOIN(REAL, VW) vector;
typedef vector __attribute__((aligned(sizeof(real)))) unaligned_vector;

#define PARTS (IS_COMPLEX ? 2 : 1)
#define LANES (VW / PARTS)
#define MR (MV * LANES)
#define CACHE_LINE (64 / (int)sizeof(scalar))
#define STRIDE (8 / PARTS) /* steps of depth for each prefetch */
#define ROWS_AHEAD ((NR * MR + MC - 1) / MC)

/*
 * A strip is a padded copy of B's rows, because rows that are a power of two apart would evict each
 * other from L1. This is the distance between its rows, in vectors.
 */
#define STRIP_PITCH ((KC + CACHE_LINE + LANES - 1) / LANES)

INLINE vector load(global const scalar *p)
{
    return *(global const unaligned_vector *)p;
}

INLINE vector conjugate_if(bool conj, vector v)
{
    if (IS_COMPLEX && conj)
        v.odd = -v.odd;
    return v;
}

INLINE vector times_i(vector v)
{
    vector w;

    w.even = -v.odd;
    w.odd = v.even;
    return w;
}

INLINE vector scale(scalar s, vector v)
{
#if IS_COMPLEX
    return s.x * v + s.y * times_i(v);
#else
    return s * v;
#endif
}

/* Loads VW vectors of reals that are `step` apart, and transposes that VW x VW square. */
INLINE void load_transposed(vector rows[VW], global const scalar *from, long step)
{
    UNROLLED(i, VW)
        rows[i] = load(from + i * step);
#pragma unroll
    for (int pass = 1; pass < VW; pass *= 2) {
        vector dealt[VW];

        UNROLLED(i, VW / 2) {
            dealt[i] = (vector)(rows[2 * i].even, rows[2 * i + 1].even);
            dealt[i + VW / 2] = (vector)(rows[2 * i].odd, rows[2 * i + 1].odd);
        }
        UNROLLED(i, VW)
            rows[i] = dealt[i];
    }
}

/*
 * Packs a rows x depth block of A as panels of MR rows, each stored by columns. The last panel is
 * padded with zeros.
 */
INLINE void pack(local vector *block, global const scalar *a, const struct shape *s, int rows,
                 int depth)
{
    const int whole_panels = rows / MR;
    int packed = 0; /* how many columns of the whole panels the vector loops have packed */

    if (s->row_step == 1) {
        for (; packed < depth; packed++)
            for (int panel = 0; panel < whole_panels; panel++)
                UNROLLED(v, MV) {
                    global const scalar *from = a + packed * s->col_step + panel * MR + v * LANES;

                    PREFETCH(from + 4 * s->col_step);
                    block[(panel * depth + packed) * MV + v] = conjugate_if(s->conj, load(from));
                }
    } else if (!IS_COMPLEX && s->col_step == 1) {
        packed = depth / VW * VW;
        for (int v = 0; v < whole_panels * MV; v++)
            for (int k = 0; k < packed; k += VW) {
                vector columns[VW];

                load_transposed(columns, a + v * VW * s->row_step + k, s->row_step);
                UNROLLED(i, VW)
                    block[(v / MV * depth + k + i) * MV + v % MV] = columns[i];
            }
    }

    for (int panel = 0; panel * MR < rows; panel++)
        for (int k = panel < whole_panels ? packed : 0; k < depth; k++) {
            local vector *column = block + (panel * depth + k) * MV;

            UNROLLED(v, MV)
                column[v] = 0;
            for (int i = 0; i < min(MR, rows - panel * MR); i++) {
                const scalar x = a[(panel * MR + i) * s->row_step + k * s->col_step];

                ((local scalar *)column)[i] = s->conj ? conjugate(x) : x;
            }
        }
}

/* Copies `count` rows of B. If that is fewer than NR, the last row is repeated. */
INLINE void copy_strip(vector strip[NR][STRIP_PITCH], global const scalar *b, const struct shape *s,
                       int count, int depth)
{
    const int vectors = s->col_step == 1 ? depth / LANES : 0;

    for (int j = 0; j < NR; j++)
        for (int v = 0; v < vectors; v++)
            strip[j][v] = load(b + min(j, count - 1) * s->row_step + v * LANES);
#pragma unroll 1
    for (int k = vectors * LANES; k < depth; k++)
        UNROLLED(j, NR)
            ((scalar *)strip[j])[k] = b[min(j, count - 1) * s->row_step + k * s->col_step];
}

/* The real and imaginary parts of B have sums of their own, so that this needs no shuffles. */
INLINE void add_products(vector parts[NR][PARTS][MV], local const vector *panel,
                         vector strip[NR][STRIP_PITCH], long k)
{
    UNROLLED(j, NR)
        UNROLLED(p, PARTS)
            UNROLLED(v, MV)
                parts[j][p][v] += panel[k * MV + v] * ((const real *)strip[j])[k * PARTS + p];
}

/*
 * Multiplies one panel of A by the strip. Meanwhile it prefetches ROWS_AHEAD rows of B, starting at
 * `upcoming`, for the next strip.
 */
INLINE void multiply_panel(vector sums[NR][MV], local const vector *panel,
                           vector strip[NR][STRIP_PITCH], const struct shape *b_shape, int depth,
                           global const scalar *upcoming)
{
    vector parts[NR][PARTS][MV];
    long k = 0;

    UNROLLED(j, NR)
        UNROLLED(p, PARTS)
            UNROLLED(v, MV)
                parts[j][p][v] = 0;
#pragma unroll 1
    for (; k + STRIDE <= depth; k += STRIDE) {
        UNROLLED(j, ROWS_AHEAD)
            PREFETCH(upcoming + j * b_shape->row_step + k);
        UNROLLED(step, STRIDE)
            add_products(parts, panel, strip, k + step);
    }
#pragma unroll 1
    for (; k < depth; k++)
        add_products(parts, panel, strip, k);
    UNROLLED(j, NR)
        UNROLLED(v, MV) {
            sums[j][v] = parts[j][0][v];
#if IS_COMPLEX
            sums[j][v] += times_i(b_shape->conj ? -parts[j][1][v] : parts[j][1][v]);
#endif
        }
}

INLINE void prefetch_tile(const struct tile *t)
{
    UNROLLED(j, NR) {
        UNROLLED(line, (MR + CACHE_LINE - 1) / CACHE_LINE)
            PREFETCH(tile_element(t, line * CACHE_LINE, j));
        PREFETCH(tile_element(t, MR - 1, j));
    }
}

INLINE void write_sums(const struct tile *t, scalar alpha, vector sums[NR][MV], scalar beta)
{
    if (tile_is_plain(t, MR, NR)) {
        UNROLLED(j, NR)
            UNROLLED(v, MV) {
                global scalar *to = tile_element(t, v * LANES, j);
                vector x = scale(alpha, sums[j][v]);

                if (!equals_real(beta, 0))
                    x += beta_is_real(t, beta) ? real_part(beta) * load(to) : scale(beta, load(to));
                *(global unaligned_vector *)to = x;
            }
        return;
    }

    /* A copy, because a variable index would force the sums themselves out of their registers. */
    union {
        vector vectors[NR][MV];
        scalar elements[NR][MR];
    } copy;

    UNROLLED(j, NR)
        UNROLLED(v, MV)
            copy.vectors[j][v] = sums[j][v];
    for (int j = 0; j < t->cols; j++)
        for (int i = 0; i < t->rows; i++)
            tile_update(t, i, j, alpha, copy.elements[j][i], beta);
}

/* Each group computes group_rows (at most MC) x group_cols of C. */
kernel GROUP_SIZE(1, 1) void gemm(GEMM_ARGUMENTS, int group_rows, long group_cols)
{
    local vector block[MC / LANES * KC];
    vector strip[NR][STRIP_PITCH];
    struct shape a_shape = a_batch, b_shape = b_batch, c_shape = c_batch;
    const uint number = enter_item(&a_shape, &b_shape, &c_shape, table, tiles);
    /*
     * Work-groups take blocks of rows from the top and the bottom of C in turn, which balances the
     * threads' work when C is a triangle.
     */
    const long down = (c_shape.rows + group_rows - 1) / group_rows, turn = number % down;
    const long top = (turn % 2 ? down - 1 - turn / 2 : turn / 2) * group_rows;
    const int rows = (int)min(c_shape.rows - top, (long)group_rows);
    const long left = number / down * group_cols;
    const long first_col = max(left, top - c_shape.below);
    const long end_col = min(min(left + group_cols, c_shape.cols), top + rows + c_shape.above);
    const long start = slice_start(slice_depth), end = start + slice_length(&a_shape, slice_depth);

    select_scalars(&c_shape, table, item_number(tiles), &alpha, &beta);
    for (long k = start; (k < end || k == start) && first_col < end_col; k += KC) {
        const int depth = (int)min(end - k, (long)KC);

        pack(block, a + shape_index(&a_shape, top, k), &a_shape, rows, depth);
        for (long j = first_col; j < end_col; j += NR) {
            global const scalar *b_rows =
                b + b_shape.offset + j * b_shape.row_step + k * b_shape.col_step;
            const int cols = (int)min(end_col - j, (long)NR);

            copy_strip(strip, b_rows, &b_shape, cols, depth);
            for (int panel = 0; panel * MR < rows; panel++) {
                const struct tile tile = tile_at(c, &c_shape, top + panel * MR, j, MR, cols);
                vector sums[NR][MV];

                if (tile_is_empty(&tile))
                    continue;
                prefetch_tile(&tile);
                multiply_panel(sums, block + panel * depth * MV, strip, &b_shape, depth,
                               b_rows + (NR + panel * ROWS_AHEAD % NR) * b_shape.row_step);
                write_sums(&tile, alpha, sums, k == start ? beta : from_real(1));
            }
        }
    }
}
