#include "tests/lapack/verify_spectra.h"

#include <inttypes.h>

#include "protocol/routines/sign_weight.h"
#include "protocol/util/util.h"

enum { MOST_REFERENCE_TERMS = 20000000 };

bool suits_reference(struct matrix a)
{
    return a.rows * a.cols * min64(a.rows, a.cols) <= MOST_REFERENCE_TERMS;
}

/* A subnormal result has an error of up to half the least number. */
static real least_number(const struct problem *p)
{
    return ldexpl(1, 3 - p->call.precision->max_exponent - p->call.precision->digits);
}

real value_error(const struct problem *p, struct matrix a, real size)
{
    return rounding(p, max64(a.rows, a.cols)) * size + least_number(p);
}

real residual_error(const struct problem *p, struct matrix a, real size)
{
    const int64_t count = min64(a.rows, a.cols);

    return fmaxl(value_error(p, a, size), count * (rounding(p, 1) * size + least_number(p)));
}

struct matrix reversed(struct matrix values)
{
    const struct matrix r = zeros(values.rows, 1);

    for (int64_t i = 0; i < values.rows; i++)
        AT(r, i, 0) = AT(values, values.rows - 1 - i, 0);
    return r;
}

void assert_ascending(struct matrix values)
{
    assert_true(is_finite(values));
    for (int64_t i = 1; i < values.rows; i++)
        if (creall(AT(values, i - 1, 0)) > creall(AT(values, i, 0)))
            fail_msg("values %" PRId64 " and %" PRId64 " from below are out of order", i, i + 1);
}

void assert_values(const char *what, struct matrix found, struct matrix expected, real explained)
{
    for (int64_t i = 0; i < expected.rows; i++)
        assert_small(what, cabsl(AT(found, i, 0) - AT(expected, i, 0)), explained);
}

void assert_orthonormal(struct problem *p, const char *what, struct matrix q, struct matrix a)
{
    const struct matrix probes = draw_probes(p, q.cols);

    assert_small(what, norm(difference(probes, adjoint_product(q, product(q, probes)))),
                 fmaxl(residual_error(p, a, 1), residual_error(p, q, 1)));
}

void assert_signs(const struct problem *p, const char *what, struct matrix x)
{
    for (int64_t j = 0; j < x.cols; j++) {
        number sum = 0;

        for (int64_t i = 0; i < x.rows; i++)
            sum += sign_weight((unsigned)i) * AT(x, i, j);
        assert_small(what, cabsl(sum - fabsl(creall(sum))),
                     rounding(p, x.rows) * norm(columns(x, j, 1)));
    }
}

void assert_reported_as_not_finite(const struct call *done)
{
    const struct matrix values = done->operand[VALUES];

    assert_int_equal(info_of(done), 1);
    for (int64_t i = 0; i < values.rows; i++)
        assert_true(is_nan(AT(values, i, 0)));
}
