/*
 * y = alpha A x + beta y over A's stored diagonals, in full, banded or packed storage. Nothing is
 * mirrored here, but a unit or Hermitian diagonal is honoured.
 *
 * The grid's second dimension cuts A into slices of `span` columns, in whole steps of the kernel.
 * Slice s gives column s of y, which for more than one is workspace that gemv_merge adds up.
 * Only gemv_merge can write halves.
 *
 * Equal rows of a full matrix give equal bits. So each row's terms are added in the same order,
 * wherever it lies, and by MULTIPLY_ADD, which leaves the compiler no choice of what to fuse.
 */
#define UNIFORM_ROUNDING

#include "kernels/common/strip.cl"

struct product {
    global const datum *a;
    struct shape shape;
    struct run x;
    bool skip_zeros; /* a zero in x hides its column, even an Inf or a NaN */
};

/* The columns of this group's slice in which rows [top, bottom) store anything. */
INLINE void find_columns(const struct shape *a, long top, long bottom, long span, long *begin,
                         long *end)
{
    const long slice = GROUP_ID(1) * span;

    *begin = max(slice, top - a->below);
    *end = min(min(slice + span, a->cols), bottom + a->above);
}

/* Whether all of rows [top, bottom) and columns [left, right) can be taken as they are stored. */
INLINE bool is_plain(const struct shape *a, long top, long bottom, long left, long right)
{
    const int margin = a->unit_diag || a->mirror == MIRROR_HERMITIAN;

    return bottom - left <= a->below + 1 - margin && right - top <= a->above + 1 - margin;
}

/* Adds to `sum` the terms of row i in columns [left, right), one by one: for what is not plain. */
INLINE scalar add_terms(const struct product *p, scalar sum, long i, long left, long right)
{
    const struct shape *a = &p->shape;
    const long end = min(right, i + a->above + 1);

#pragma nounroll
    for (long j = max(left, i - a->below); j < end; j++) {
        const scalar x = read_element(p->x, j);

        if (i == j && a->unit_diag) {
            sum += x;
        } else if (!p->skip_zeros || !equals_real(x, 0)) {
            const scalar stored = FETCH(p->a + shape_index(a, i, j));

            if (i == j && a->mirror == MIRROR_HERMITIAN)
                sum += real_part(stored) * x;
            else
                sum = times_add(x, a->conj ? conjugate(stored) : stored, sum);
        }
    }
    return sum;
}

/* factor a + c, with the care of scaled(). */
INLINE scalar scaled_add(scalar factor, scalar a, scalar c)
{
    return IS_COMPLEX && equals_real(factor, 1) ? a + c : times_add(factor, a, c);
}

/* Adding -0 changes nothing, not even the sign of a zero. */
#define SCALED(factor, a) scaled_add(factor, a, (scalar)(-(real)0))
#define UPDATED(alpha, sum, beta, old)                                                             \
    (equals_real(beta, 0) ? SCALED(alpha, sum) : scaled_add(alpha, sum, SCALED(beta, old)))

INLINE void update_y(global scalar *y, scalar alpha, scalar sum, scalar beta)
{
    *y = UPDATED(alpha, sum, beta, *y);
}

/* Adds COLS1 plain columns from j, times their elements of x, to the strip of sums at row i. */
INLINE strip add_columns(const struct product *p, strip sums, long i, long j,
                         REGISTERS const scalar x[COLS1])
{
    const struct shape *a = &p->shape;
    long index = a->offset + i + j * a->col_step;
    long step = a->col_step;
    REGISTERS strip columns[COLS1];

    if (a->col_curve) {
        index += a->col_curve * (j * (j + 1) >> 1);
        step += a->col_curve * (j + 1);
    }
#pragma unroll
    for (int c = 0; c < COLS1; c++) {
        columns[c] = load_strip(p->a, index);
        index += step;
        step += a->col_curve;
    }
#pragma unroll
    for (int c = 0; c < COLS1; c++) {
        const strip column = a->conj ? strip_conjugate(columns[c]) : columns[c];

        if (!p->skip_zeros || !equals_real(x[c], 0))
            sums = strip_times_add(strip_of(x[c]), column, sums);
    }
    return sums;
}

INLINE strip add_edge(const struct product *p, strip sums, long i, long left, long right)
{
    union lanes lanes = { sums };

    GPU_UNROLL
    for (int l = 0; l < VW; l++) {
        if (i + l < p->shape.rows)
            lanes.lane[l] = add_terms(p, lanes.lane[l], i + l, left, right);
    }
    return lanes.whole;
}

/* For contiguous columns. Each item keeps the sums of WPT1 strips of rows. */
kernel GROUP_SIZE(WGS1, 1) void gemv_down(scalar alpha, scalar beta, long span,
                                          global const datum *a_data, struct shape a,
                                          global datum *x_data, struct shape x_shape,
                                          global scalar *y_data, struct shape y, int skip_zeros)
{
    const struct run x = vector_run(x_data, &x_shape);
    const struct product p = { a_data, a, x, skip_zeros != 0 };
    const long top = (GROUP_ID(0) * WPT1 * WGS1 + LOCAL_ID(0, WGS1)) * VW;
    const long bottom = min(top + ((WPT1 - 1) * WGS1 + 1) * VW, a.rows);
    GPU_REGISTERS strip sums[WPT1];
    long begin, end;

    if (top >= a.rows)
        return;
    GPU_UNROLL
    for (int w = 0; w < WPT1; w++)
        sums[w] = 0;

    find_columns(&a, top, bottom, span, &begin, &end);
    for (long j = begin / COLS1 * COLS1; j < end; j += COLS1) {
        const long right = min(j + COLS1, end);
        const long last = min(bottom, right + a.below);
#if IS_CPU /* its item has many strips, most of which may lie above a band */
        const int first = max(j - a.above - top, 0L) / (WGS1 * VW);
#else
        const int first = 0;
#endif
        REGISTERS scalar factors[COLS1];

#pragma unroll
        for (int c = 0; c < COLS1; c++)
            factors[c] = read_element(p.x, min(j + c, end - 1));
        GPU_UNROLL
        for (int w = first; w < WPT1; w++) {
            const long i = top + w * WGS1 * VW;

            if (i >= last)
                break;
            if (j + COLS1 <= end && i + VW <= a.rows && is_plain(&a, i, i + VW, j, right))
                sums[w] = add_columns(&p, sums[w], i, j, factors);
            else if (i + VW > j - a.above)
                sums[w] = add_edge(&p, sums[w], i, j, right);
        }
    }

    y_data += y.offset + GROUP_ID(1) * y.col_step;
    GPU_UNROLL
    for (int w = 0; w < WPT1; w++) {
        const long i = top + w * WGS1 * VW;
        const union lanes lanes = { sums[w] };

        GPU_UNROLL
        for (int l = 0; l < VW; l++) {
            if (i + l >= a.rows)
                return;
            update_y(y_data + (i + l) * y.row_step, alpha, lanes.lane[l], beta);
        }
    }
}

/* One item's share of ROWS3 rows from `top`: every `team`th strip, from strip number `member`. */
INLINE void sum_rows(const struct product *p, long top, long span, int team, int member,
                     GPU_REGISTERS scalar totals[ROWS3])
{
    const struct shape *a = &p->shape;
    const long bottom = min(top + ROWS3, a->rows);
    REGISTERS long starts[ROWS3];
    REGISTERS strip sums[ROWS3];
    long begin, end;

    /* Rows past the end repeat the last one, which keeps tests out of the main loop. */
#pragma unroll
    for (int r = 0; r < ROWS3; r++) {
        starts[r] = shape_index(a, min(top + r, bottom - 1), 0);
        sums[r] = 0;
        totals[r] = 0;
    }

    find_columns(a, top, bottom, span, &begin, &end);
    for (long j = (begin / VW + member) * VW; j < end; j += team * VW) {
        if (j + VW <= end && is_plain(a, top, bottom, j, j + VW)) {
            const strip x = read_strip(p->x, j);
            REGISTERS strip rows[ROWS3];

#pragma unroll
            for (int r = 0; r < ROWS3; r++)
                rows[r] = load_strip(p->a, starts[r] + j);
#pragma unroll
            for (int r = 0; r < ROWS3; r++)
                sums[r] = strip_times_add(x, a->conj ? strip_conjugate(rows[r]) : rows[r], sums[r]);
        } else {
            GPU_UNROLL
            for (int r = 0; r < ROWS3; r++) {
                if (top + r < bottom)
                    totals[r] = add_terms(p, totals[r], top + r, j, min(j + VW, end));
            }
        }
    }

#pragma unroll
    for (int r = 0; r < ROWS3; r++)
        totals[r] += strip_sum(sums[r]);
}

/* For contiguous rows. Teams of `team` items, a power of two up to WGS3, share ROWS3 rows. */
kernel GROUP_SIZE(WGS3, 1) void gemv_along(scalar alpha, scalar beta, long span,
                                           global const datum *a_data, struct shape a,
                                           global datum *x_data, struct shape x_shape,
                                           global scalar *y_data, struct shape y, int team)
{
    local scalar shared[ROWS3][WGS3];
    const struct run x = vector_run(x_data, &x_shape);
    const struct product p = { a_data, a, x, false };
    const int item = LOCAL_ID(0, WGS3), member = item & (team - 1);
    const long top = (GROUP_ID(0) * (WGS3 / team) + item / team) * ROWS3;

    if (top < a.rows) {
        GPU_REGISTERS scalar totals[ROWS3];

        sum_rows(&p, top, span, team, member, totals);
        GPU_UNROLL
        for (int r = 0; r < ROWS3; r++)
            shared[r][item] = totals[r];
    }

    for (int active = team / 2; active > 0; active /= 2) {
        SYNC(WGS3, CLK_LOCAL_MEM_FENCE);
        if (top < a.rows && member < active) {
            GPU_UNROLL
            for (int r = 0; r < ROWS3; r++)
                shared[r][item] += shared[r][item + active];
        }
    }

    y_data += y.offset + GROUP_ID(1) * y.col_step;
    for (int r = 0; member == 0 && r < ROWS3 && top + r < a.rows; r++)
        update_y(y_data + (top + r) * y.row_step, alpha, shared[r][item], beta);
}

/* y = alpha (the sum of the columns of `slices`, if any) + beta y. A group takes `height` rows. */
kernel GROUP_SIZE(WGS1, 1) void gemv_merge(scalar alpha, scalar beta, long height,
                                           global scalar *slice_data, struct shape slices,
                                           global datum *y_data, struct shape y)
{
    const long top = GROUP_ID(0) * height;
    const long bottom = min(top + height, y.rows);

    for (long i = top + LOCAL_ID(0, WGS1); i < bottom; i += WGS1) {
        global const scalar *row = slice_data + slices.offset + i;
        global datum *to = y_data + y.offset + i * y.row_step;
        scalar sum = 0;

#pragma unroll 16
        for (int s = 0; s < (int)slices.cols; s++)
            sum += row[s * slices.col_step];
        STORE(to, UPDATED(alpha, sum, beta, FETCH(to)));
    }
}
