#include "tests/extensions/model.h"

#include <math.h>

/* Products of this size still sum exactly in a float, but soon need rounding as halves. */
enum { LARGEST_INPUT = 15, GUARD = 16, MAX_ARRAYS = 4 };

#define UNLIMITED (INT64_MAX / 4)

enum precision type;

static struct allocation {
    enum precision precision;
    int kind;
    int64_t count, before; /* elements in all, guards included; and those in the leading guard */
    number *values;
    char *memory, *image;
} allocations[MAX_ARRAYS];
static int allocation_count, case_number;

int64_t between(int64_t low, int64_t high)
{
    return low + random() % (high - low + 1);
}

bool one_in(int n)
{
    return between(1, n) == 1;
}

int64_t any_size(int64_t largest)
{
    const int64_t size = between(1, one_in(3) ? largest : min64(largest, 20));

    return one_in(25) ? 0 : one_in(3) ? round_up(size, 8) : size;
}

int64_t any_increment(void)
{
    return one_in(2) ? 1 : between(1, 3) * (one_in(2) ? 1 : -1);
}

static number any_number(enum precision precision, int64_t largest)
{
    const double re = (double)between(-largest, largest);

    return precision_is_complex(precision) ? re + I * (double)between(-largest, largest) : re;
}

number any_scalar(void)
{
    return one_in(3) ? (double)between(0, 1) : any_number(type, 3);
}

struct array new_array_of(enum precision precision, int64_t count)
{
    struct allocation *a = &allocations[allocation_count++];
    const int64_t size = precision_size(precision),
                  before = GUARD + (one_in(3) ? between(1, 7) : 0);
    void *memory;

    *a = (struct allocation){ precision, (int)between(0, KIND_COUNT - 1),
                              .count = before + count + GUARD, .before = before };
    a->values = test_malloc((size_t)a->count * sizeof *a->values);
    memory = a->image = test_malloc((size_t)(a->count * size));
    if (a->kind != ORDINARY)
        assert_ok(blasd_alloc(connection, a->kind, a->count * size, &memory));
    a->memory = memory;
    for (int64_t i = 0; i < a->count; i++)
        a->values[i] = any_number(precision, LARGEST_INPUT);
    return (struct array){ a->memory + before * size, a->values + before, count };
}

struct array new_array(int64_t count)
{
    return new_array_of(type, count);
}

static struct scalar scalar_of(number z)
{
    return (struct scalar){ creal(z), cimag(z) };
}

void place(void)
{
    for (struct allocation *a = allocations; a < allocations + allocation_count; a++) {
        for (int64_t i = 0; i < a->count; i++)
            scalar_store(a->precision, a->image, i, scalar_of(a->values[i]));
        assert_ok(
            blasd_copy(connection, a->memory, a->image, a->count * precision_size(a->precision)));
    }
}

static bool same(double x, double y)
{
    return x == y || (isnan(x) && isnan(y));
}

void expect(blasd_status status)
{
    assert_ok(status);
    for (struct allocation *a = allocations; a < allocations + allocation_count; a++) {
        assert_ok(
            blasd_copy(connection, a->image, a->memory, a->count * precision_size(a->precision)));
        for (int64_t i = 0; i < a->count; i++) {
            const struct scalar got = scalar_load(a->precision, a->image, i);
            struct scalar wanted;

            scalar_store(a->precision, a->image, i, scalar_of(a->values[i]));
            wanted = scalar_load(a->precision, a->image, i);
            if (!same(got.re, wanted.re) || !same(got.im, wanted.im))
                fail_msg("case %d in precision %s: array %d has %g%+gi at %lld, not %g%+gi",
                         case_number, precision_name(type), (int)(a - allocations), got.re, got.im,
                         (long long)(i - a->before), wanted.re, wanted.im);
        }
    }
}

static void release_arrays(void)
{
    for (struct allocation *a = allocations; a < allocations + allocation_count; a++) {
        if (a->kind != ORDINARY)
            assert_ok(blasd_free(connection, a->memory));
        test_free(a->image);
        test_free(a->values);
    }
}

void repeat(unsigned precisions, int rounds, void (*one_case)(void))
{
    for (type = 0; type < PREC_COUNT; type++)
        for (case_number = 0;
             case_number < rounds && precision_in(type, precisions & tested_precisions);
             case_number++) {
            allocation_count = 0;
            one_case();
            release_arrays();
        }
}

struct matrix general(blasd_layout layout, blasd_transpose op, int64_t rows, int64_t cols)
{
    return (struct matrix){
        .rows = op == BLASD_NO_TRANS ? rows : cols,
        .cols = op == BLASD_NO_TRANS ? cols : rows,
        .below = UNLIMITED,
        .above = UNLIMITED,
        .row_major = layout == BLASD_ROW_MAJOR,
        .op = op,
    };
}

struct matrix vector(int64_t n, int64_t increment)
{
    struct matrix m = general(BLASD_COL_MAJOR, BLASD_NO_TRANS, n, 1);

    m.is_vector = true;
    m.ld = increment;
    return m;
}

static int64_t run_length(struct matrix m)
{
    return m.storage == BAND ? m.below + m.above + 1 : m.row_major ? m.cols : m.rows;
}

int64_t extent(struct matrix m)
{
    if (m.rows == 0 || m.cols == 0)
        return 0;
    if (m.is_vector)
        return (m.rows - 1) * llabs(m.ld) + 1;
    if (m.storage == PACKED)
        return m.rows * (m.rows + 1) / 2;
    return ((m.row_major ? m.rows : m.cols) - 1) * m.ld + run_length(m);
}

struct matrix with_ld(struct matrix m)
{
    const int64_t least = max64(run_length(m), 1);

    if (!m.ld && !m.is_vector)
        m.ld = one_in(2) ? least : one_in(2) ? round_up(least, 8) : least + between(1, 5);
    return m;
}

struct matrix created(struct matrix m)
{
    m = with_ld(m);
    m.array = new_array(extent(m));
    return m;
}

struct matrix transposed(struct matrix m)
{
    m.op = m.op == BLASD_NO_TRANS ? BLASD_TRANS : BLASD_NO_TRANS;
    return m;
}

number *stored(struct matrix m, int64_t i, int64_t j)
{
    const int64_t run = m.row_major ? i : j, along = m.row_major ? j : i;
    const int64_t before = m.row_major ? m.below : m.above; /* in a run, before the diagonal */
    number *first = m.array.values + m.offset;

    if (i - j > m.below || j - i > m.above)
        return NULL;
    if (m.is_vector)
        return first + (m.ld < 0 ? i + 1 - m.rows : i) * m.ld;
    if (m.storage == PACKED)
        return first + along + run * (before ? run + 1 : 2 * m.rows - run - 1) / 2;
    return first + run * m.ld + (m.storage == BAND ? before + along - run : along);
}

number element(struct matrix m, int64_t i, int64_t j)
{
    const number *at = m.op == BLASD_NO_TRANS ? stored(m, i, j) : stored(m, j, i);

    if (!at && m.symmetric)
        at = m.op == BLASD_NO_TRANS ? stored(m, j, i) : stored(m, i, j);
    if (!at || (m.unit && i == j))
        return i == j;
    return m.op == BLASD_CONJ_TRANS ? conj(*at) : *at;
}

void poison_if_zero(number factor, struct matrix m)
{
    for (int64_t j = 0; j < m.cols && factor == 0; j++)
        for (int64_t i = 0; i < m.rows; i++)
            if (stored(m, i, j))
                *stored(m, i, j) = NAN;
}

static number *rows_of(struct matrix m, int64_t rows, int64_t cols)
{
    number *dense = test_malloc((size_t)(rows * cols) * sizeof *dense);

    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            dense[i * cols + j] = element(m, i, j);
    return dense;
}

void add_to(number alpha, struct matrix a, struct matrix b, number beta, struct matrix c)
{
    const int64_t depth = alpha == 0 ? 0 : a.op == BLASD_NO_TRANS ? a.cols : a.rows;
    number *left = rows_of(a, c.rows, depth), *right = rows_of(transposed(b), c.cols, depth);

    for (int64_t j = 0; j < c.cols; j++) {
        for (int64_t k = 0; k < depth && b.op == BLASD_CONJ_TRANS; k++)
            right[j * depth + k] = conj(right[j * depth + k]);
        for (int64_t i = 0; i < c.rows; i++) {
            number *at = stored(c, i, j), sum = 0;

            for (int64_t k = 0; at && k < depth; k++)
                sum += left[i * depth + k] * right[j * depth + k];
            if (at)
                *at = alpha * sum + (beta == 0 ? 0 : beta * *at);
        }
    }
    test_free(left);
    test_free(right);
}
