/* Which factors count as nearly singular, in each precision. */
#include "client/dropin/singularity.h"

#include <math.h>
#include <string.h>

#include "tests/testing.h"

enum { N = 37, PITCH = N + 2 };

static double memory[2 * PITCH * PITCH], diagonal[N];

static struct array identity(enum precision precision, int64_t rows, int64_t cols)
{
    memset(memory, 0, sizeof memory);
    for (int64_t i = 0; i < N; i++) {
        scalar_store(precision, memory, i * PITCH + i, (struct scalar){ 1, 0 });
        diagonal[i] = 1;
    }
    return (struct array){ (char *)memory,
                           { ACCESS_UPDATE, precision_size(precision), rows, cols, PITCH },
                           .precision = precision };
}

static void set(const struct array *a, int64_t row, int64_t col, double value)
{
    const bool imaginary = precision_is_complex(a->precision) && row != col;

    scalar_store(a->precision, memory, col * PITCH + row,
                 (struct scalar){ imaginary ? 0 : value, imaginary ? value : 0 });
}

static void an_lu_pivot_is_judged_by_the_terms_that_cancelled(void **state)
{
    (void)state;
    for (enum precision p = PREC_S; p <= PREC_Z; p++)
        for (int power = -80; power <= 80; power += 80)
            for (int64_t j = 0; j < N - 1; j++) {
                const struct array a = identity(p, N, N);

                set(&a, j, N - 1, ldexp(1, power));
                set(&a, N - 1, N - 1, ldexp(100 * precision_epsilon(p), power));
                set(&a, N - 1, j, precision_epsilon(p)); /* the last row is merely small */
                assert_false(lu_is_nearly_singular(&a));
                set(&a, N - 1, j, 1);
                assert_true(lu_is_nearly_singular(&a));
                set(&a, N - 1, N - 1, ldexp(0.01, power));
                assert_false(lu_is_nearly_singular(&a));
            }
}

static void a_diagonal_element_of_r_or_l_is_judged_by_its_column_or_row(void **state)
{
    (void)state;
    for (enum precision p = PREC_S; p <= PREC_Z; p++)
        for (int wide = 0; wide < 2; wide++) {
            const struct array a = identity(p, N + !wide, N + wide);

            set(&a, N - 1, N - 1, 100 * precision_epsilon(p));
            set(&a, wide ? 3 : N - 1, wide ? N - 1 : 3, 1); /* in a reflector */
            assert_false(qr_is_nearly_singular(&a));
            set(&a, wide ? N - 1 : 3, wide ? 3 : N - 1, 1);
            assert_true(qr_is_nearly_singular(&a));
        }
}

/* Sets element (i, j) of the upper factor, and keeps `diagonal` that of the product. */
static void add_to_factor(const struct array *a, bool lower, int64_t i, int64_t j, double value)
{
    set(a, lower ? j : i, lower ? i : j, value);
    diagonal[j] += value * value - (i == j);
}

static void a_cholesky_pivot_is_judged_by_the_least_eigenvalue(void **state)
{
    (void)state;
    for (enum precision p = PREC_S; p <= PREC_Z; p++)
        for (int lower = 0; lower < 2; lower++) {
            const struct array a = identity(p, N, N);

            add_to_factor(&a, lower, 20, N - 1, 1);
            add_to_factor(&a, lower, N - 1, N - 1, sqrt(1000 * precision_epsilon(p)));
            assert_false(cholesky_is_nearly_singular(&a, lower, diagonal));

            /* The same pivot, but the earlier columns magnify its error. */
            add_to_factor(&a, lower, 5, 20, 10);
            assert_true(cholesky_is_nearly_singular(&a, lower, diagonal));
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_lu_pivot_is_judged_by_the_terms_that_cancelled),
        cmocka_unit_test(a_diagonal_element_of_r_or_l_is_judged_by_its_column_or_row),
        cmocka_unit_test(a_cholesky_pivot_is_judged_by_the_least_eigenvalue),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
