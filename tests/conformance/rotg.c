/* rotg and rotmg, which take no arrays and run in the client, through their Fortran names. */
#include <float.h>
#include <math.h>

#include "tests/conformance/reference.h"
#include "tests/conformance/suites.h"
#include "tests/conformance/testing.h"

enum { ARGUMENTS = 5, MAX_PARTS = 5 };

/* Each argument is a few floats or doubles, passed by reference. */
struct arguments {
    double room[ARGUMENTS][MAX_PARTS];
};

static void call(const struct binding *binding, const char *name, struct arguments *a)
{
    void (*function)(void) = binding_find(binding, name);

    if (strstr(name, "rotmg"))
        ((void (*)(void *, void *, void *, void *, void *))function)(
            a->room[0], a->room[1], a->room[2], a->room[3], a->room[4]);
    else
        ((void (*)(void *, void *, void *, void *))function)(a->room[0], a->room[1], a->room[2],
                                                             a->room[3]);
}

/*
 * Each output takes fewer than 16 roundings and no cancellation, so its relative error is bounded.
 */
static void compare(const char *name, enum precision type, const struct arguments *given)
{
    const bool wide = precision_is_double(type);
    const double epsilon = precision_epsilon(type), tiny = wide ? DBL_MIN : FLT_MIN;
    const int count = precision_is_complex(type) ? 1 : MAX_PARTS;
    struct arguments expected = *given, outcome = *given;

    call(reference_binding(FORTRAN), name, &expected);
    call(&settings.entry.binding, name, &outcome);
    for (int a = 0; a < ARGUMENTS; a++) {
        for (int i = 0; i < count; i++) {
            const struct scalar want = scalar_load(type, expected.room[a], i);
            const struct scalar got = scalar_load(type, outcome.room[a], i);
            const double allowed = 16 * epsilon * fmax(tiny, hypot(want.re, want.im));

            if (isinf(want.re) ? got.re != want.re
                               : !(hypot(got.re - want.re, got.im - want.im) <= allowed))
                fail_msg("%s of %g, %g: argument %d is %.17g%+.17gi, not %.17g%+.17gi", name,
                         scalar_load(type, given->room[0], 0).re,
                         scalar_load(type, given->room[1], 0).re, a + 1, got.re, got.im, want.re,
                         want.im);
        }
    }
}

static double draw(struct random *random, int exponents)
{
    const double digits = (double)random_between(random, -1000, 1000) / 1000;

    return one_in(random, 8) ? 0 : ldexp(digits, random_between(random, -exponents, exponents));
}

static void rotg_neither_overflows_nor_underflows(void **state)
{
    static const enum precision types[] = { PREC_S, PREC_D, PREC_C, PREC_Z };
    struct random random = { settings.seed };
    char name[NAME_SIZE];

    (void)state;
    for (int i = 0; i < 4000; i++) {
        const enum precision type = types[i % COUNT(types)];
        const int exponents = one_in(&random, 2) ? 2 : precision_is_double(type) ? 1000 : 110;
        struct arguments given = { 0 };

        for (int a = 0; a < 2; a++) {
            const double re = draw(&random, exponents);

            scalar_store(type, given.room[a], 0, (struct scalar){ re, re * draw(&random, 1) });
        }
        snprintf(name, sizeof name, "%srotg", precision_name(type));
        compare(name, type, &given);
    }
}

/*
 * Weights above 2^24 or below 2^-24 are rescaled. The reference gets H wrong if it rescales twice,
 * so that case has a test of its own, below.
 */
static void rotmg_takes_every_branch(void **state)
{
    struct random random = { settings.seed };

    (void)state;
    for (int i = 0; i < 4000; i++) {
        const enum precision type = i % 2 ? PREC_D : PREC_S;
        const int extreme = one_in(&random, 2);
        struct arguments given = { 0 };

        for (int a = 0; a < 4; a++) {
            const double value = draw(&random, a == extreme ? 36 : 4);
            const bool weight = a < 2, invalid = a == 0 && one_in(&random, 16);

            scalar_store(type, given.room[a], 0,
                         (struct scalar){ weight && !invalid ? fabs(value) : value, 0 });
        }
        compare(type == PREC_D ? "drotmg" : "srotmg", type, &given);
    }
}

static void require_sum(double first, double second, double sum)
{
    if (!(fabs(first + second - sum) <= 16 * DBL_EPSILON * (fabs(first) + fabs(second))))
        fail_msg("%.17g + %.17g is not %.17g", first, second, sum);
}

/* By its definition, H takes (x, y) to (x', 0) and keeps weighted lengths. */
static void rotmg_rescales_again_and_again(void **state)
{
    struct random random = { settings.seed };

    (void)state;
    for (int i = 0; i < 1000; i++) {
        const double d1 = ldexp(3, random_between(&random, 60, 200));
        const double d2 = ldexp(5, -random_between(&random, 60, 200));
        const double x = ldexp(7, random_between(&random, -200, 0)), y = -11;
        struct arguments a = { { { d1 }, { d2 }, { x }, { y } } };
        const double *h = a.room[4];

        call(&settings.entry.binding, "drotmg", &a);
        assert_true(h[0] == -1);
        require_sum(h[1] * x, h[3] * y, a.room[2][0]);
        require_sum(h[2] * x, h[4] * y, 0);
        require_sum(a.room[0][0] * h[1] * h[1], a.room[1][0] * h[2] * h[2], d1);
        require_sum(a.room[0][0] * h[3] * h[3], a.room[1][0] * h[4] * h[4], d2);
    }
}

int test_rotation_generators(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rotg_neither_overflows_nor_underflows),
        cmocka_unit_test(rotmg_takes_every_branch),
        cmocka_unit_test(rotmg_rescales_again_and_again),
    };

    if (settings.entry.binding.convention != FORTRAN)
        errx(2, "%s has no Fortran names", settings.entry.name);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
