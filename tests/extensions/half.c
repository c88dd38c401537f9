/* The conversions, and the standard routines in half precision. */
#include <math.h>

#include "tests/extensions/model.h"

enum { HALF = 1 << PREC_H, INFINITE = 0x7c00, SIGN = 0x8000 };

#define H(routine, ...) blasd_h##routine(connection, __VA_ARGS__)

static double value_of(int bits)
{
    return bits < 0x400 ? ldexp(bits, -24) : ldexp(0x400 + bits % 0x400, bits / 0x400 - 25);
}

static void conversions_are_exact_or_round_to_even(void **state)
{
    (void)state;
    for (int bits = 0; bits < INFINITE; bits++) {
        const float value = (float)value_of(bits);
        const float tie = (float)((value_of(bits) + value_of(bits + 1)) / 2);

        assert_true(blasd_half_to_float(bits) == value);
        assert_int_equal(blasd_half_from_float(value), bits);
        assert_int_equal(blasd_half_from_float(blasd_half_to_float(SIGN | bits)), SIGN | bits);
        assert_int_equal(blasd_half_from_float(nextafterf(tie, 0)), bits);
        assert_int_equal(blasd_half_from_float(tie), bits + bits % 2);
        assert_int_equal(blasd_half_from_float(nextafterf(tie, INFINITY)), bits + 1);
    }
    assert_int_equal(blasd_half_from_float(-1e30F), SIGN | INFINITE);
    assert_true(blasd_half_to_float(INFINITE) == INFINITY);
    assert_true(isnan(blasd_half_to_float(blasd_half_from_float(NAN))));
}

/* Among them are the subnormals, and products that tie or overflow. */
static void the_device_converts_every_half_alike(void **state)
{
    static uint16_t all[SIGN + INFINITE + 1];

    (void)state;
    for (size_t i = 0; i < COUNT(all); i++)
        all[i] = i > INFINITE && i < SIGN ? 0 : i;
    assert_ok(H(scal, COUNT(all), 1.5F, all, 1));
    for (size_t i = 0; i < COUNT(all); i++)
        if (i <= INFINITE || i >= SIGN)
            assert_int_equal(all[i], blasd_half_from_float(1.5F * blasd_half_to_float(i)));
}

static void maps_case(void)
{
    const int64_t n = any_size(20000), routine = between(0, 4);
    const struct matrix x = created(vector(n, routine == 0 ? between(1, 3) : any_increment()));
    const struct matrix y = created(vector(n, any_increment()));
    const float alpha = any_scalar(), beta = routine == 4 ? any_scalar() : 1;

    place();
    for (int64_t i = 0; i < n; i++) {
        const number old_x = element(x, i, 0), old_y = element(y, i, 0);

        *stored(x, i, 0) = routine == 0 ? alpha * old_x : routine == 1 ? old_y : old_x;
        if (routine > 0)
            *stored(y, i, 0) = routine < 3 ? old_x : alpha * old_x + beta * old_y;
    }
    expect(routine == 0   ? H(scal, n, alpha, WITH_LD(x))
           : routine == 1 ? H(swap, n, WITH_LD(x), WITH_LD(y))
           : routine == 2 ? H(copy, n, WITH_LD(x), WITH_LD(y))
           : routine == 3 ? H(axpy, n, alpha, WITH_LD(x), WITH_LD(y))
                          : H(axpby, n, alpha, WITH_LD(x), beta, WITH_LD(y)));
}
RANDOM_TEST(maps, HALF, 60)

/* The sums soon pass 65504, the largest half. */
static void sums_case(void)
{
    const int64_t n = any_size(70000);
    const struct matrix x = created(vector(n, between(1, 2))),
                        y = created(vector(n, any_increment()));
    const struct array results = new_array_of(PREC_S, 2);
    double squares = 0;
    float norm;

    place();
    results.values[0] = results.values[1] = 0;
    for (int64_t i = 0; i < n; i++) {
        results.values[0] += element(x, i, 0) * element(y, i, 0);
        results.values[1] += cabs(element(x, i, 0));
        squares += creal(element(x, i, 0) * element(x, i, 0));
    }
    assert_ok(H(nrm2, n, WITH_LD(x), &norm));
    assert_true(fabs(norm - sqrt(squares)) <= 0x1p-22 * norm);
    assert_ok(H(dot, n, WITH_LD(x), WITH_LD(y), results.address));
    expect(H(asum, n, WITH_LD(x), (float *)results.address + 1));
}
RANDOM_TEST(sums, HALF, 30)

/* The arguments that level 2 and 3 share. */
struct draw {
    blasd_layout layout;
    blasd_transpose op;
    blasd_uplo uplo;
    blasd_diag diag;
    blasd_side side;
    enum storage storage;
    int64_t m, n, k;
    float alpha, beta;
};

static struct draw draw(int64_t largest)
{
    struct draw d;

    d.layout = ANY_LAYOUT;
    d.op = ANY_TRANSPOSE;
    d.uplo = between(BLASD_UPPER, BLASD_LOWER);
    d.diag = between(BLASD_NON_UNIT, BLASD_UNIT);
    d.side = between(BLASD_LEFT, BLASD_RIGHT);
    d.storage = between(FULL, PACKED);
    d.m = max64(any_size(largest), 1);
    d.n = max64(any_size(largest), 1);
    d.k = any_size(largest);
    d.alpha = any_scalar();
    d.beta = any_scalar();
    return d;
}

static struct matrix triangle(struct draw d, enum storage storage, int64_t n, bool symmetric)
{
    struct matrix a = general(d.layout, symmetric ? BLASD_NO_TRANS : d.op, n, n);

    a.storage = storage;
    a.symmetric = symmetric;
    a.unit = !symmetric && d.diag == BLASD_UNIT;
    if (storage == BAND)
        a.below = a.above = d.k;
    *(d.uplo == BLASD_UPPER ? &a.below : &a.above) = 0;
    return created(a);
}

static struct matrix plain(struct draw d, blasd_transpose op, int64_t rows, int64_t cols)
{
    return created(general(d.layout, op, rows, cols));
}

static void general_matvecs_case(void)
{
    const struct draw d = draw(700);
    struct matrix a = general(d.layout, d.op, d.m, d.n);
    const struct matrix x = created(vector(d.n, any_increment())),
                        y = created(vector(d.m, any_increment()));

    if (d.storage == BAND) {
        a.storage = BAND;
        a.below = d.k;
        a.above = between(0, 9);
    }
    a = created(a);
    poison_if_zero(d.beta, y);
    place();
    add_to(d.alpha, a, x, d.beta, y);
#define REST d.alpha, WITH_LD(a), WITH_LD(x), d.beta, WITH_LD(y)
    expect(d.storage == BAND ? H(gbmv, d.layout, d.op, a.rows, a.cols, a.below, a.above, REST)
                             : H(gemv, d.layout, d.op, a.rows, a.cols, REST));
}
RANDOM_TEST(general_matvecs, HALF, 60)

/*
 * The large terms cancel, so that even a half-precision result shows how the sum of the small ones
 * was rounded in float.
 */
static void equal_rows_case(void)
{
    enum { MOST = 150 };
    static uint16_t a[MOST * MOST], x[MOST], y[MOST];
    const struct draw d = draw(MOST - 8);
    const bool by_columns = (d.layout == BLASD_COL_MAJOR) == (d.op == BLASD_NO_TRANS);
    const bool transposes = d.op != BLASD_NO_TRANS;

    for (int64_t j = 0; j < d.n; j++) {
        const bool is_end = j == 0 || j == d.n - 1;
        const float element = is_end ? (j ? -256 : 256) : 1 / (float)between(1, 99);

        x[j] = blasd_half_from_float(is_end ? 256 : 1 / (float)between(1, 9));
        for (int64_t i = 0; i < d.m; i++)
            a[by_columns ? i + j * MOST : j + i * MOST] = blasd_half_from_float(element);
    }
    for (int64_t i = 0; i < d.m; i++)
        y[i] = blasd_half_from_float(0.3F);
    assert_ok(H(gemv, d.layout, d.op, transposes ? d.n : d.m, transposes ? d.m : d.n, 0.7F, a, MOST,
                x, 1, d.beta, y, 1));
    for (int64_t i = 1; i < d.m; i++)
        assert_int_equal(y[i], y[0]);
}
RANDOM_TEST(equal_rows, HALF, 100)

static void symmetric_matvecs_case(void)
{
    const struct draw d = draw(700);
    const struct matrix a = triangle(d, d.storage, d.n, true);
    const struct matrix x = created(vector(d.n, any_increment())),
                        y = created(vector(d.n, any_increment()));

    poison_if_zero(d.beta, y);
    place();
    add_to(d.alpha, a, x, d.beta, y);
    expect(d.storage == FULL   ? H(symv, d.layout, d.uplo, d.n, REST)
           : d.storage == BAND ? H(sbmv, d.layout, d.uplo, d.n, d.k, REST)
                               : H(spmv, d.layout, d.uplo, d.n, d.alpha, a.array.address,
                                   WITH_LD(x), d.beta, WITH_LD(y)));
}
RANDOM_TEST(symmetric_matvecs, HALF, 60)

static void triangular_matvecs_case(void)
{
    const struct draw d = draw(700);
    const struct matrix a = triangle(d, d.storage, d.n, false),
                        x = created(vector(d.n, any_increment()));

    place();
    add_to(1, a, x, 0, x);
#define FIRST d.layout, d.uplo, d.op, d.diag, d.n
    expect(d.storage == FULL   ? H(trmv, FIRST, WITH_LD(a), WITH_LD(x))
           : d.storage == BAND ? H(tbmv, FIRST, d.k, WITH_LD(a), WITH_LD(x))
                               : H(tpmv, FIRST, a.array.address, WITH_LD(x)));
}
RANDOM_TEST(triangular_matvecs, HALF, 60)

static void rank_updates_case(void)
{
    const struct draw d = draw(300);
    const bool is_ger = d.storage == BAND, two = one_in(2);
    const struct matrix a =
        is_ger ? plain(d, BLASD_NO_TRANS, d.m, d.n) : triangle(d, d.storage, d.n, true);
    const struct matrix x = created(vector(a.rows, any_increment())),
                        y = created(vector(d.n, any_increment()));
    const float alpha = 11 * d.alpha; /* so that the results need rounding */

    place();
    add_to(alpha, x, transposed(is_ger || two ? y : x), 1, a);
    if (two && !is_ger)
        add_to(alpha, y, transposed(x), 1, a);
#define START d.layout, d.uplo, d.n, alpha, WITH_LD(x)
    if (is_ger)
        expect(H(ger, d.layout, d.m, d.n, alpha, WITH_LD(x), WITH_LD(y), WITH_LD(a)));
    else if (d.storage == FULL)
        expect(two ? H(syr2, START, WITH_LD(y), WITH_LD(a)) : H(syr, START, WITH_LD(a)));
    else
        expect(two ? H(spr2, START, WITH_LD(y), a.array.address) : H(spr, START, a.array.address));
}
RANDOM_TEST(rank_updates, HALF, 60)

static void check_gemm(struct draw d, bool triangular)
{
    const int64_t m = triangular ? d.n : d.m;
    const struct matrix a = plain(d, d.op, m, d.k), b = plain(d, ANY_TRANSPOSE, d.k, d.n);
    const struct matrix c =
        triangular ? triangle(d, FULL, m, true) : plain(d, BLASD_NO_TRANS, m, d.n);

    poison_if_zero(d.alpha, a);
    poison_if_zero(d.beta, c);
    place();
    add_to(d.alpha, a, b, d.beta, c);
#define PRODUCT d.alpha, WITH_LD(a), WITH_LD(b), d.beta, WITH_LD(c)
    expect(triangular ? H(gemmt, d.layout, d.uplo, a.op, b.op, d.n, d.k, PRODUCT)
                      : H(gemm, d.layout, a.op, b.op, m, d.n, d.k, PRODUCT));
}

static void gemm_case(void)
{
    check_gemm(draw(400), one_in(4));
}
RANDOM_TEST(gemm, HALF, 80)

/* Deep enough to be cut into slices, or wide enough for large tiles and for panels. */
static void large_gemm_case(void)
{
    struct draw d = draw(20);

    if (one_in(2)) {
        d.k = between(5000, 9000);
    } else {
        d.m = between(210, 260) * 8 + one_in(2);
        d.n = between(210, 260) * 8 + one_in(2);
        d.k = between(1, 12);
    }
    check_gemm(d, false);
}
RANDOM_TEST(large_gemm, HALF, 6)

static void sided_products_case(void)
{
    const struct draw d = draw(300);
    const bool is_symm = one_in(2), left = d.side == BLASD_LEFT;
    const struct matrix a = triangle(d, FULL, left ? d.m : d.n, is_symm);
    const struct matrix b = plain(d, BLASD_NO_TRANS, d.m, d.n);
    const struct matrix c = is_symm ? plain(d, BLASD_NO_TRANS, d.m, d.n) : b;

    place();
    add_to(d.alpha, left ? a : b, left ? b : a, is_symm ? d.beta : 0, c);
    expect(is_symm ? H(symm, d.layout, d.side, d.uplo, d.m, d.n, PRODUCT)
                   : H(trmm, d.layout, d.side, d.uplo, d.op, d.diag, d.m, d.n, d.alpha, WITH_LD(a),
                       WITH_LD(b)));
}
RANDOM_TEST(sided_products, HALF, 60)

/*
 * Large enough for several diagonal blocks. The NaN in B must reach only the elements that depend
 * on it through the triangle.
 */
static void trmm_with_a_nan_case(void)
{
    struct draw d = draw(20);
    const bool left = d.side == BLASD_LEFT;
    const int64_t order = one_in(2) ? between(513, 1200) : between(1, 200);

    *(left ? &d.m : &d.n) = order;

    const struct matrix a = triangle(d, FULL, order, false), b = plain(d, BLASD_NO_TRANS, d.m, d.n);
    const int64_t row = between(0, d.m - 1), col = between(0, d.n - 1);
    const bool is_lower = (d.uplo == BLASD_LOWER) == (d.op == BLASD_NO_TRANS);
    const number hidden = *stored(b, row, col);

    *stored(b, row, col) = NAN;
    place();
    *stored(b, row, col) = hidden;
    add_to(d.alpha, left ? a : b, left ? b : a, 0, b);
    for (int64_t k = 0, from = left ? row : col; k < order && d.alpha != 0; k++)
        if (is_lower == left ? k >= from : k <= from)
            *stored(b, left ? k : row, left ? col : k) = NAN;
    expect(
        H(trmm, d.layout, d.side, d.uplo, d.op, d.diag, d.m, d.n, d.alpha, WITH_LD(a), WITH_LD(b)));
}
RANDOM_TEST(trmm_with_a_nan, HALF, 40)

static void rank_k_updates_case(void)
{
    const struct draw d = draw(300);
    const bool two = one_in(2);
    const struct matrix a = plain(d, d.op, d.n, d.k), b = two ? plain(d, d.op, d.n, d.k) : a;
    const struct matrix c = triangle(d, FULL, d.n, true);

    poison_if_zero(d.beta, c);
    place();
    add_to(d.alpha, a, transposed(b), d.beta, c);
    if (two)
        add_to(d.alpha, b, transposed(a), 1, c);
    expect(
        two ? H(syr2k, d.layout, d.uplo, d.op, d.n, d.k, PRODUCT)
            : H(syrk, d.layout, d.uplo, d.op, d.n, d.k, d.alpha, WITH_LD(a), d.beta, WITH_LD(c)));
}
RANDOM_TEST(rank_k_updates, HALF, 60)

int test_half(void)
{
    const struct CMUnitTest half[] = {
        cmocka_unit_test(conversions_are_exact_or_round_to_even),
        cmocka_unit_test(the_device_converts_every_half_alike),
        cmocka_unit_test(maps),
        cmocka_unit_test(sums),
        cmocka_unit_test(general_matvecs),
        cmocka_unit_test(equal_rows),
        cmocka_unit_test(symmetric_matvecs),
        cmocka_unit_test(triangular_matvecs),
        cmocka_unit_test(rank_updates),
        cmocka_unit_test(gemm),
        cmocka_unit_test(large_gemm),
        cmocka_unit_test(sided_products),
        cmocka_unit_test(trmm_with_a_nan),
        cmocka_unit_test(rank_k_updates),
    };

    return cmocka_run_group_tests(half, NULL, NULL);
}
