/*
 * The reference BLAS passes over certain zeros, so that they never meet an Inf or a NaN. The fast
 * kernels multiply everything. These look for signs that it mattered, and otherwise end at once.
 *
 * A group stages STEPS strips of the right-hand factor at a time, and its items share the rows.
 */
#include "kernels/mend.h"

#define VW MEND_COLS(IS_COMPLEX)

#include "kernels/batch.cl"
#include "kernels/strip.cl"

#define ITEMS MEND_ITEMS(IS_CPU, NVIDIA_SM)
#define ITEM LOCAL_ID(0, ITEMS)
#define TILE_ROWS MEND_ROWS(ITEMS)
#define STEPS 32
#define SYNC_ALL() SYNC(ITEMS, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

struct matrix {
    global scalar *data;
    struct shape shape;
};

struct stage {
    local strip *factors;
    local strip *live; /* 0 in the lanes that are passed over, whose factors are 0 too */
    long first;        /* the step of depth that comes first */
    enum zeros zeros;  /* A is the left-hand factor */
};

INLINE bool is_finite(scalar a)
{
    return isfinite(real_part(a)) & isfinite(imaginary_part(a));
}

INLINE bool is_all_nan(strip a)
{
    return all(a != a);
}

INLINE scalar element_of(const struct matrix *m, long i, long j)
{
    const scalar value = m->data[shape_index(&m->shape, i, j)];

    return m->shape.conj ? conjugate(value) : value;
}

INLINE struct run row_of(const struct matrix *m, long i)
{
    const struct shape *s = &m->shape;
    const struct run row = { m->data,
                             s->offset + i * s->row_step,
                             s->col_step,
                             max(i - s->below, 0L),
                             min(i + s->above + 1, s->cols),
                             false };

    return row;
}

INLINE struct run column_of(const struct matrix *m, long j)
{
    struct run column = vector_run(m->data, &m->shape);

    column.offset += j * m->shape.col_step;
    return column;
}

/* Whether any item says so. All of them must ask, and only once. */
INLINE bool any_item(bool own, local int *answer)
{
    if (ITEM == 0)
        *answer = 0;
    SYNC_ALL();
    if (own)
        atomic_xchg(answer, 1);
    SYNC_ALL();
    return *answer != 0;
}

INLINE strip liveness(enum zeros zeros, strip of_b)
{
    return zeros == ZEROS_OF_B ? strip_magnitude(of_b) : (strip)1;
}

INLINE void put_step(struct stage s, long step, strip live, strip factor)
{
    s.live[step - s.first] = live;
    s.factors[step - s.first] = live != 0 ? factor : (strip)0;
}

/* Adds row i of A times the staged factors, over the steps from `begin` to `end`. */
INLINE strip add_terms(struct stage s, const struct matrix *a, long i, long begin, long end,
                       strip sums)
{
    global const scalar *at = a->data + shape_index(&a->shape, i, begin);
    long stride = a->shape.col_step + a->shape.col_curve * begin;

    if (is_all_nan(sums))
        return sums;
    for (int k = (int)(begin - s.first); k < (int)(end - s.first); k++) {
        const scalar x = a->shape.conj ? conjugate(*at) : *at;

        if (!is_finite(x))
            sums = s.live[k] != 0 ? strip_scale_add(x, s.factors[k], sums) : sums;
        else if (s.zeros != ZEROS_OF_A || !equals_real(x, 0))
            sums = strip_scale_add(x, s.factors[k], sums);
        stride += a->shape.col_curve;
        at += stride;
    }
    return sums;
}

/* Rank-k updates. The grid's first dimension counts tiles of rows; its second shares columns. */

kernel GROUP_SIZE(1, 1) void set_gate(global int *scratch, long gate, int value)
{
    scratch[gate - 1] = value;
}

/* Notes in the gate what the matrix holds. Its columns are contiguous. */
kernel GROUP_SIZE(ITEMS, 1) void inspect(global int *scratch, long gate, global const scalar *data,
                                         struct shape a)
{
    const long top = (long)get_group_id(0) * TILE_ROWS;
    const int rows = (int)min(a.rows - top, (long)TILE_ROWS);
    int found = 0;

#if !IS_CPU
#pragma unroll 8 /* so that the loads do not wait for each other */
#endif
    for (long j = get_group_id(1); j < a.cols; j += get_num_groups(1)) {
        global const scalar *column = data + a.offset + top + j * a.col_step;

        for (int n = 0; n < (IS_CPU ? rows : 1); n++) {
            const scalar x = column[IS_CPU ? n : min(ITEM, rows - 1)];

            found |= (equals_real(x, 0) ? GATE_ZERO : 0) | (is_finite(x) ? 0 : GATE_NONFINITE);
        }
    }
    if (found)
        atomic_or(&scratch[gate - 1], found);
}

/* Adds the stage's terms to the strip at column j of C's row i, or with `afresh` replaces it. */
INLINE void update_row(struct stage s, long end, const struct matrix *a, const struct matrix *c,
                       long i, long j, bool afresh)
{
    const struct run row = row_of(c, i);

    write_strip(row, j, add_terms(s, a, i, s.first, end, afresh ? (strip)0 : read_strip(row, j)));
    if (c->shape.mirror == MIRROR_HERMITIAN && j <= i && i < j + VW && run_has(row, i))
        *run_at(row, i) = from_real(real_part(*run_at(row, i)));
}

/*
 * C += alpha A B', but for the terms in which A(j, l) and B(j, l) are both zero. If C has a gate,
 * all its rows are due when that is closed. Otherwise those are whose element on the diagonal is
 * not finite, and C's shape leaves the diagonal out.
 */
kernel GROUP_SIZE(ITEMS, 1) void mend_rank_k(scalar alpha, int afresh, global scalar *a_data,
                                             struct shape a_shape, global scalar *b_data,
                                             struct shape b_shape, global scalar *c_data,
                                             struct shape c_shape, TABLE)
{
    local strip factors[STEPS], live[STEPS];
    local int due[TILE_ROWS], answer;
    const struct matrix a = { a_data, a_shape }, b = { b_data, b_shape }, c = { c_data, c_shape };
    const long top = (long)get_group_id(0) * TILE_ROWS, bottom = min(top + TILE_ROWS, c.shape.rows);
    bool any_due = false;

    for (long i = top + ITEM; i < bottom; i += ITEMS) {
        due[i - top] =
            c.shape.gate ? gate_is_closed(&c.shape, table) : !is_finite(element_of(&c, i, i));
        any_due |= due[i - top];
    }

    const long left = max(top - c.shape.below, 0L) + (long)get_group_id(1) * VW;
    const long right = any_item(any_due, &answer) ? min(bottom + c.shape.above, c.shape.cols) : 0;

    for (long j = left; j < right; j += get_num_groups(1) * VW) {
        for (long first = 0; first < a.shape.cols; first += STEPS) {
            const struct stage s = { factors, live, first, ZEROS_OF_B };
            const long end = min(first + STEPS, a.shape.cols);

            for (long l = first + ITEM; l < end; l += ITEMS) {
                const strip of_a = read_strip(column_of(&a, l), j);
                const strip of_b = read_strip(column_of(&b, l), j);

                put_step(s, l, strip_magnitude(of_a) + strip_magnitude(of_b),
                         strip_scaled(alpha, of_b));
            }
            SYNC_ALL();
            for (long i = top + ITEM; i < bottom; i += ITEMS) {
                if (due[i - top])
                    update_row(s, end, &a, &c, i, j, afresh && first == 0);
            }
            SYNC_ALL();
        }
    }
}

/* Triangular routines, for a lower A in any storage. A group takes one strip of B's columns. */

/*
 * An Inf or a NaN in B, or one that a solve meets or makes, has spread to the column's last row.
 * One in A has spread over its whole row.
 */
INLINE bool sees_trouble(enum zeros zeros, const struct matrix *b, long j)
{
    const strip last = read_strip(row_of(b, b->shape.rows - 1), j);
    bool finite = all(isfinite(last));

#if !IS_CPU
#pragma unroll 16
#endif
    for (long i = ITEM; i < (zeros == ZEROS_OF_B ? b->shape.rows : 0); i += ITEMS)
        finite &= is_finite(*run_at(column_of(b, j), i));
    return !finite;
}

/* What row i of the result starts from. */
INLINE strip first_term(bool solve, enum zeros zeros, scalar alpha, const struct matrix *a, long i,
                        strip old)
{
    const strip scaled = strip_scaled(alpha, old);

    if (solve)
        return scaled;

    const strip term = a->shape.unit_diag ? scaled : strip_scale(element_of(a, i, i), scaled);

    return liveness(zeros, old) != 0 ? term : old;
}

/* The test for zero comes before the division, so a zero that an infinite pivot makes is live. */
INLINE void solve_stage(struct stage s, long end, const struct matrix *a, const struct matrix *b,
                        long j)
{
    for (long i = s.first; i < end; i++) {
        const long begin = max(s.first, i - a->shape.below);
        strip x = add_terms(s, a, i, begin, i, read_strip(row_of(b, i), j));
        const strip live = liveness(s.zeros, x);

        if (!a->shape.unit_diag)
            x = live != 0 ? strip_divide(x, element_of(a, i, i)) : x;
        write_strip(row_of(b, i), j, x);
        put_step(s, i, live, -x);
    }
}

/* B holds the fast kernels' alpha A^-1 `old`, or alpha A `old`. */
kernel GROUP_SIZE(ITEMS, 1) void mend_triangle(scalar alpha, int solve, int zeros,
                                               global scalar *a_data, struct shape a_shape,
                                               global scalar *old_data, struct shape old_shape,
                                               global scalar *b_data, struct shape b_shape)
{
    local strip factors[STEPS], live[STEPS];
    local int answer;
    const struct matrix a = { a_data, a_shape }, b = { b_data, b_shape };
    const struct matrix old = { old_data, old_shape };
    const long j = (long)get_group_id(0) * VW;
    const long rows = any_item(sees_trouble(zeros, &b, j), &answer) ? b.shape.rows : 0;

    for (long i = ITEM; i < rows; i += ITEMS)
        write_strip(row_of(&b, i), j,
                    first_term(solve, zeros, alpha, &a, i, read_strip(row_of(&old, i), j)));
    for (long first = 0; first < rows; first += STEPS) {
        const struct stage s = { factors, live, first, zeros };
        const long end = min(first + STEPS, rows), bottom = min(end + a.shape.below, rows);

        SYNC_ALL();
        if (solve && ITEM == 0)
            solve_stage(s, end, &a, &b, j);
        for (long k = first + ITEM; k < end && !solve; k += ITEMS) {
            const strip of_b = read_strip(row_of(&old, k), j);

            put_step(s, k, liveness(zeros, of_b), strip_scaled(alpha, of_b));
        }
        SYNC_ALL();
        for (long i = (solve ? end : first + 1) + ITEM; i < bottom; i += ITEMS) {
            const struct run row = row_of(&b, i);

            write_strip(row, j,
                        add_terms(s, &a, i, max(first, i - a.shape.below), min(end, i),
                                  read_strip(row, j)));
        }
    }
}
