/* Tests of sum, the index searches (amax, amin, max and min), had and omatcopy. */
#include <math.h>

#include "tests/extensions/model.h"

static void sum_case(void)
{
    const int64_t n = any_size(100000);
    const struct matrix x = created(vector(n, any_increment()));
    const struct array result = new_array_of(type == PREC_H ? PREC_S : type, 1);

    place();
    result.values[0] = 0;
    for (int64_t i = 0; i < n && x.ld > 0; i++)
        result.values[0] += element(x, i, 0);
#define SUM(SCALAR) n, WITH_LD(x), result.address
    expect(CALL(, sum, SUM));
}
RANDOM_TEST(sum, PRECS_ALL, 15)

enum search { AMAX, AMIN, MAX, MIN };

static bool beats(enum search search, number x, number y)
{
    const double a = search <= AMIN ? fabs(creal(x)) + fabs(cimag(x)) : creal(x);
    const double b = search <= AMIN ? fabs(creal(y)) + fabs(cimag(y)) : creal(y);

    return search == AMAX || search == MAX ? a > b : a < b;
}

/*
 * The data has many ties. With a shift, no element is as near 0 as the zeros with which a kernel
 * pads its last vector, so a search that counted the padding would fail.
 */
static void searches_case(void)
{
    const int64_t n = any_size(100000), shift = 20 * between(-1, 1);
    const struct matrix x = created(vector(n, one_in(10) ? -1 : between(1, 3)));
    const double odd[] = { NAN, INFINITY, -INFINITY, 99, -99, 0 };
    int64_t found;

    for (int64_t i = 0; i < n; i++)
        *stored(x, i, 0) += (double)shift;
    if (n > 0 && one_in(2))
        *stored(x, one_in(3) ? 0 : between(0, n - 1), 0) = odd[between(0, COUNT(odd) - 1)];
    place();
    for (enum search s = AMAX; s <= MIN; s++) {
        int64_t best = n > 0 && x.ld > 0 ? 0 : -1;

        for (int64_t i = 0; i < n && best >= 0; i++)
            best = beats(s, element(x, i, 0), element(x, best, 0)) ? i : best;
#define SEARCH(SCALAR) n, WITH_LD(x), &found
        assert_ok(s == AMAX   ? CALL(i, amax, SEARCH)
                  : s == AMIN ? CALL(i, amin, SEARCH)
                  : s == MAX  ? CALL(i, max, SEARCH)
                              : CALL(i, min, SEARCH));
        assert_int_equal(found, best);
    }
    expect(BLASD_OK);
}
RANDOM_TEST(searches, PRECS_ALL, 40)

static void had_case(void)
{
    const int64_t n = any_size(50000);
    const bool in_place = one_in(4);
    const struct matrix x = created(vector(n, any_increment()));
    const struct matrix y = one_in(4) ? x : created(vector(n, one_in(9) ? 0 : any_increment()));
    const struct matrix z = in_place ? x : created(vector(n, any_increment()));
    const number alpha = any_scalar(), beta = any_scalar();

    if (!in_place) {
        poison_if_zero(alpha, y);
        poison_if_zero(beta, z);
    }
    place();
    for (int64_t i = 0; i < n; i++)
        *stored(z, i, 0) = (alpha == 0 ? 0 : alpha * element(x, i, 0) * element(y, i, 0)) +
                           (beta == 0 ? 0 : beta * element(z, i, 0));
#define HAD(SCALAR) n, SCALAR(alpha), WITH_LD(x), WITH_LD(y), SCALAR(beta), WITH_LD(z)
    expect(CALL(, had, HAD));
}
RANDOM_TEST(had, PRECS_ALL, 30)

static void omatcopy_case(void)
{
    const blasd_layout layout = ANY_LAYOUT;
    const int64_t rows = any_size(400), cols = any_size(400);
    const struct matrix a = created(general(layout, ANY_TRANSPOSE, rows, cols));
    const struct matrix b = created(general(layout, BLASD_NO_TRANS, rows, cols));
    const number alpha = any_scalar();

    poison_if_zero(alpha, a);
    poison_if_zero(0, b);
    place();
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < rows; i++)
            *stored(b, i, j) = alpha == 0 ? 0 : alpha * element(a, i, j);
#define OMATCOPY(SCALAR) layout, a.op, a.rows, a.cols, SCALAR(alpha), WITH_LD(a), WITH_LD(b)
    expect(CALL(, omatcopy, OMATCOPY));
}
RANDOM_TEST(omatcopy, PRECS_ALL, 30)

int test_extras(void)
{
    const struct CMUnitTest extras[] = {
        cmocka_unit_test(sum),
        cmocka_unit_test(searches),
        cmocka_unit_test(had),
        cmocka_unit_test(omatcopy),
    };

    return cmocka_run_group_tests(extras, NULL, NULL);
}
