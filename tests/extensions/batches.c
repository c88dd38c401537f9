/* Batches, with offsets listed or at a stride. */
#include <sys/mman.h>

#include "tests/extensions/model.h"

enum { MOST_ITEMS = 300 };

/* One operand of a batch. */
struct items {
    struct matrix first;
    int64_t stride, offsets[MOST_ITEMS];
};

/*
 * Chooses a random layout: items are adjacent, have gaps between them, or are interleaved. Inputs
 * may also overlap, or all be the same matrix.
 */
static void lay_out(struct items *items, struct matrix m, int64_t count, bool is_input, bool listed)
{
    const int64_t run = max64(m.is_vector ? 1 : m.row_major ? m.cols : m.rows, 1);
    const bool interleaved = count > 0 && one_in(5);
    int64_t span;

    if (interleaved)
        m.ld = run * count;
    m = with_ld(m);
    span = extent(m);
    if (interleaved)
        items->stride = run;
    else if (is_input && one_in(3))
        items->stride = one_in(2) ? 0 : between(0, span);
    else
        items->stride = one_in(2) ? span : one_in(2) ? round_up(span, 8) : span + between(1, 9);
    for (int64_t i = 0; i < count; i++) {
        const int64_t other = listed ? between(0, i) : i;

        items->offsets[i] = items->offsets[other];
        items->offsets[other] = i * items->stride;
    }
    m.array = new_array(count * items->stride + span);
    items->first = m;
}

static struct matrix item(const struct items *items, int64_t i)
{
    struct matrix m = items->first;

    m.offset = items->offsets[i];
    return m;
}

struct scalars {
    number values[MOST_ITEMS];
    double list[2 * MOST_ITEMS]; /* room for any precision */
};

static void draw_scalars(struct scalars *s, int64_t count, bool listed)
{
    for (int64_t i = 0; i < max64(count, 1); i++) {
        const number z = s->values[i] = listed || i == 0 ? any_scalar() : s->values[0];

        scalar_store(type == PREC_H ? PREC_S : type, s->list, i,
                     (struct scalar){ creal(z), cimag(z) });
    }
}

#define LISTED(items) (items).first.array.address, (items).offsets, (items).first.ld
#define STRIDED(items) WITH_LD((items).first), (items).stride

static void axpy_batched_case(void)
{
    const int64_t count = any_size(MOST_ITEMS - 8), n = any_size(200000 / (count + 1));
    static struct items x, y;
    static struct scalars alphas;

    lay_out(&x, vector(n, any_increment()), count, true, true);
    lay_out(&y, vector(n, any_increment()), count, false, true);
    draw_scalars(&alphas, count, true);
    if (count > 0 && x.stride >= extent(x.first))
        poison_if_zero(alphas.values[0], item(&x, 0));
    place();
    for (int64_t t = 0; t < count; t++)
        for (int64_t i = 0; i < n && alphas.values[t] != 0; i++)
            *stored(item(&y, t), i, 0) += alphas.values[t] * element(item(&x, t), i, 0);
#define AXPY(SCALAR) n, (void *)alphas.list, LISTED(x), LISTED(y), count
    expect(CALL(, axpy_batched, AXPY));
}
RANDOM_TEST(axpy_batched, PRECS_ALL, 30)

static void check_gemms(bool listed)
{
    const bool deep = one_in(10);
    const int64_t count = any_size(deep ? 3 : MOST_ITEMS - 8);
    const int64_t largest = deep ? 16 : count > 20 ? 32 : 150;
    const int64_t m = any_size(largest), n = any_size(largest);
    const int64_t k = deep ? between(4100, 5000) : any_size(largest);
    const blasd_layout layout = ANY_LAYOUT;
    static struct items a, b, c;
    static struct scalars alphas, betas;

    lay_out(&a, general(layout, ANY_TRANSPOSE, m, k), count, true, listed);
    lay_out(&b, general(layout, ANY_TRANSPOSE, k, n), count, true, listed);
    lay_out(&c, general(layout, BLASD_NO_TRANS, m, n), count, false, listed);
    draw_scalars(&alphas, count, listed);
    draw_scalars(&betas, count, listed);
    for (int64_t t = 0; t < count; t++) {
        if (a.stride >= extent(a.first))
            poison_if_zero(alphas.values[t], item(&a, t));
        poison_if_zero(betas.values[t], item(&c, t));
    }
    place();
    for (int64_t t = 0; t < count; t++)
        add_to(alphas.values[t], item(&a, t), item(&b, t), betas.values[t], item(&c, t));
#define SIZES layout, a.first.op, b.first.op, m, n, k
#define GEMMS(SCALAR)                                                                              \
    SIZES, (void *)alphas.list, LISTED(a), LISTED(b), (void *)betas.list, LISTED(c), count
#define STRIDED_GEMMS(SCALAR)                                                                      \
    SIZES, SCALAR(alphas.values[0]), STRIDED(a), STRIDED(b), SCALAR(betas.values[0]), STRIDED(c),  \
        count
    expect(listed ? CALL(, gemm_batched, GEMMS) : CALL(, gemm_strided_batched, STRIDED_GEMMS));
}

static void gemm_batched_case(void)
{
    check_gemms(true);
}
RANDOM_TEST(gemm_batched, PRECS_ALL, 40)

static void gemm_strided_batched_case(void)
{
    check_gemms(false);
}
RANDOM_TEST(gemm_strided_batched, PRECS_ALL, 40)

/* The second batch has more items than fit in the frames that routines.sh allows. */
static void long_batches_case(void)
{
    enum { FEWER = 7000, MORE = 30000 };
    static int64_t forwards[MORE], backwards[MORE];
    static float alphas[MORE];
    const struct array x = new_array(MORE), y = new_array(MORE);
    const int64_t calls = status_of("calls");

    place();
    for (int64_t i = 0; i < MORE; i++) {
        forwards[i] = i;
        backwards[i] = MORE - 1 - i;
        alphas[i] = (float)(i % 7);
        y.values[backwards[i]] += (i < FEWER ? 2 : 1) * alphas[i] * x.values[i];
    }
#define FIRST(count) connection, 1, alphas, x.address, forwards, 1, y.address, backwards, 1, count
    assert_ok(blasd_saxpy_batched(FIRST(FEWER)));
    expect(blasd_saxpy_batched(FIRST(MORE)));
    assert_int_equal(status_of("calls"), calls + 2);
}
RANDOM_TEST(long_batches, 1 << PREC_S, 3)

/* What lies between the items may be another thread's, or no memory at all. */
static void gaps_are_not_touched(void **state)
{
    const int64_t gap = 256 * KIB, offsets[] = { 2 * gap, 0 };
    float *y =
        mmap(NULL, 3 * gap * sizeof *y, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    (void)state;
    assert_int_equal(mprotect(y + gap, gap * sizeof *y, PROT_NONE), 0);
    y[1] = 3;
    y[2 * gap + 1] = 5;
    assert_ok(blasd_saxpy_batched(connection, 1, (float[]){ 2, 10 }, y + 1, offsets, 1, y, offsets,
                                  1, 2));
    assert_true(y[2 * gap] == 10 && y[0] == 30);
    munmap(y, 3 * gap * sizeof *y);
}

static blasd_status listed_gemms(float *memory, const float *alphas, const int64_t *b_offsets,
                                 const int64_t *c_offsets, int64_t count)
{
    return blasd_sgemm_batched(connection, BLASD_COL_MAJOR, BLASD_NO_TRANS, BLASD_NO_TRANS, 2, 2, 2,
                               alphas, memory, (int64_t[]){ 0, 0 }, 2, memory, b_offsets, 2,
                               (float[]){ 0, 0 }, memory + 8, c_offsets, 2, count);
}

static blasd_status strided_gemms(float *memory, int64_t stride_a, int64_t stride_c, int64_t count)
{
    return blasd_sgemm_strided_batched(connection, BLASD_COL_MAJOR, BLASD_NO_TRANS, BLASD_NO_TRANS,
                                       2, 2, 2, 1, memory, 2, stride_a, memory, 2, 0, 0, memory + 8,
                                       2, stride_c, count);
}

static void wrong_batches_are_refused(void **state)
{
    const int64_t apart[] = { 0, 4 };
    const float ones[] = { 1, 1 };
    void *memory;

    (void)state;
    assert_ok(blasd_alloc(connection, BLASD_DEVICE, 16 * sizeof(float), &memory));
    assert_ok(listed_gemms(memory, ones, (int64_t[]){ 0, 12 }, apart, 2));
    assert_refused(listed_gemms(memory, ones, (int64_t[]){ 13, 0 }, apart, 2), "b (argument 11)");
    assert_refused(listed_gemms(memory, ones, (int64_t[]){ 0, -1 }, apart, 2),
                   "b_offsets (argument 12) has -1 for item 1");
    assert_refused(listed_gemms(memory, ones, apart, (int64_t[]){ 0, 0 }, 2),
                   "c_offsets (argument 16) makes the results overlap");
    assert_refused(listed_gemms(memory, ones, NULL, apart, 2), "b_offsets");
    assert_refused(listed_gemms(memory, memory, apart, apart, 2), "alphas");
    assert_refused(listed_gemms(memory, ones, apart, apart, -1), "batch_count");
    assert_refused(listed_gemms(memory, ones, apart, apart, (int64_t)1 << 40), "batch_count");
    assert_ok(listed_gemms(memory, NULL, NULL, NULL, 0));

    assert_ok(strided_gemms(memory, 12, 4, 2));
    assert_refused(strided_gemms(memory, 13, 4, 2), "a (argument 8)");
    assert_refused(strided_gemms(memory, -4, 4, 2), "stride_a");
    assert_refused(strided_gemms(memory, 0, 3, 2), "stride_c (argument 17) is 3");
    assert_refused(strided_gemms(memory, (int64_t)1 << 40, 4, INT32_MAX), "2^56 bytes");
    assert_ok(blasd_free(connection, memory));

    assert_ok(blasd_alloc(connection, BLASD_SHARED, 4 * KIB, &memory));
    assert_refused(listed_gemms(memory, memory, apart, apart, MIB), "alphas (argument 7) needs");
    assert_ok(blasd_free(connection, memory));
    assert_ok(blasd_sync(connection));
}

int test_batches(void)
{
    const struct CMUnitTest batches[] = {
        cmocka_unit_test(axpy_batched),         cmocka_unit_test(gemm_batched),
        cmocka_unit_test(gemm_strided_batched), cmocka_unit_test(long_batches),
        cmocka_unit_test(gaps_are_not_touched), cmocka_unit_test(wrong_batches_are_refused),
    };

    return cmocka_run_group_tests(batches, NULL, NULL);
}
