/* A call's workspace is within the bound that docs/lapack.md gives. Planning needs no real device.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "daemon/dispatch/program_list.h"
#include "protocol/routines/spectral.h"
#include "protocol/util/util.h"
#include "tests/params/devices.h"
#include "tests/testing.h"

/* What any call may take besides, for padding and partial sums. */
enum { ALLOWANCE = 4 * MIB };

enum { RANDOM_SHAPES = 24, MOST_ELEMENTS = 10000000, MOST_FULL_VECTORS = 20000 };

struct worst_case {
    double ratio;
    struct call call;
};

static const struct device_info *device;
static struct params params;

static int64_t operand_bytes(const struct call *call)
{
    int64_t bytes = 0;

    for (int i = 0; i < routine_operand_count(&routines[call->op]); i++) {
        const struct footprint f = call_footprint(call, i);

        bytes += footprint_extent(&f);
    }
    return bytes;
}

/* The copy of A, and the squares whose side is A's shorter one. */
static double spectral_bytes(const struct call *call)
{
    const double m = (double)(is_eigenproblem(call->op) ? call->n : call->m), n = (double)call->n;
    const double k = fmin(m, n), element = precision_size(call->precision);
    const double a = m * n * element, square = k * k * element;
    const double real_square = k * k * precision_size(precision_real(call->precision));

    if (is_eigenproblem(call->op))
        return a + (call->jobz == BLASD_VECTORS ? 3 * real_square : 0);
    if (call->op == OP_GELSD)
        return a + (m != n) * square + 2 * square + 4 * real_square + k * call->nrhs * element;

    const int sides =
        (svd_left_job(call) != BLASD_NO_VECTORS) + (svd_right_job(call) != BLASD_NO_VECTORS);

    return a + (m != n) * square + (sides ? 2 + sides : 0) * real_square;
}

static double bound_for(const struct call *call)
{
    const double operands = (double)operand_bytes(call);

    return (is_spectral(call->op) ? spectral_bytes(call) + 1.25 * operands : operands) + ALLOWANCE;
}

/* All the vectors of a very long side would fit on no device. */
static bool is_too_large(const struct call *call)
{
    return is_svd(call->op) &&
           ((svd_left_job(call) == BLASD_VECTORS && call->m > MOST_FULL_VECTORS) ||
            (svd_right_job(call) == BLASD_VECTORS && call->n > MOST_FULL_VECTORS));
}

static void measure(const struct call *model, struct worst_case *worst)
{
    const struct call call = sample_from_model(model);
    struct error err;
    struct plan plan;

    if (call_check(&call, &err) || is_too_large(&call))
        return;
    if (plan_call(&plan, &call, (int64_t[MAX_OPERANDS]){ 0 }, device, &params, &err))
        fail_msg("%s", err.text);

    const double ratio = (double)plan.workspace_bytes / bound_for(&call);

    if (ratio >= worst->ratio)
        *worst = (struct worst_case){ ratio, call };
    plan_release(&plan);
}

/* Every combination of the flags that the routine takes. */
static void measure_flags(struct call call, size_t next, struct worst_case *worst)
{
    static const struct {
        enum param param;
        int64_t values[4]; /* closed by 0 */
    } flags[] = {
        { P_LAYOUT, { BLASD_COL_MAJOR, BLASD_ROW_MAJOR } },
        { P_SIDE, { BLASD_LEFT, BLASD_RIGHT } },
        { P_UPLO, { BLASD_LOWER, BLASD_UPPER } },
        { P_TRANS, { BLASD_NO_TRANS, BLASD_CONJ_TRANS } },
        { P_JOBZ, { BLASD_NO_VECTORS, BLASD_VECTORS, BLASD_THIN_VECTORS } },
        { P_JOBU, { BLASD_NO_VECTORS, BLASD_THIN_VECTORS } },
        { P_JOBVT, { BLASD_NO_VECTORS, BLASD_OVERWRITE_VECTORS } },
        { P_ITYPE, { 1, 3 } },
    };

    if (next == COUNT(flags)) {
        measure(&call, worst);
        return;
    }
    for (const int64_t *value = flags[next].values; *value; value++) {
        call_set_integer(&call, flags[next].param, *value);
        measure_flags(call, next + 1, worst);
        if (!routine_position(&routines[call.op], flags[next].param))
            break;
    }
}

static void measure_shapes(enum op op, enum precision precision, struct worst_case *worst)
{
    static const int64_t shapes[][2] = {
        { 1000, 1000 },  { 2049, 2049 },  { 4096, 4096 },  { 20000, 1000 }, { 1000, 20000 },
        { 100001, 129 }, { 129, 100001 }, { 1000001, 20 }, { 20, 1000001 }, { 3000001, 1 },
    };
    const struct routine *r = &routines[op];

    for (size_t s = 0; s < COUNT(shapes); s++) {
        const int64_t m = shapes[s][0], n = shapes[s][1], lesser = min64(m, n);
        const int64_t counts[] = { lesser, 1, 33 }; /* of reflectors, or of right-hand sides */
        const bool has_count = routine_position(r, P_K) || routine_position(r, P_NRHS);

        if (!routine_position(r, P_M) && m != n && routine_position(r, P_NRHS))
            measure_flags((struct call){ op, precision, .n = lesser, .nrhs = max64(m, n) }, 0,
                          worst);
        if (!routine_position(r, P_M) && m != n)
            continue;
        for (size_t c = 0; c < (has_count ? COUNT(counts) : 1); c++)
            measure_flags(
                (struct call){ op, precision, .m = m, .n = n, .k = counts[c], .nrhs = counts[c] },
                0, worst);
    }
}

/* Each power of 2 is as likely as the next. */
static int64_t draw_size(int64_t largest)
{
    return (int64_t)pow((double)largest, drand48());
}

static void measure_random_shapes(enum op op, enum precision precision, struct worst_case *worst)
{
    for (int i = 0; i < RANDOM_SHAPES; i++) {
        const int64_t lesser = draw_size(3000), greater = MOST_ELEMENTS / draw_size(30) / lesser;
        const bool is_square = !routine_position(&routines[op], P_M), tall = is_square || i % 2;

        measure_flags((struct call){ op, precision, .m = tall ? greater : lesser,
                                     .n = tall ? lesser : greater, .k = draw_size(lesser),
                                     .nrhs = draw_size(is_square ? greater : lesser) },
                      0, worst);
    }
}

static void workspaces_are_within_the_bound(void **state)
{
    struct error err;
    int excessive = 0;

    device = *state;
    srand48(1);
    assert_int_equal(params_built_in(device, &params, &err), BLASD_OK);
    for (enum op op = 0; op < OP_COUNT; op++) {
        struct worst_case worst = { -1 };
        char what[128];

        /* These two have the handlers of syevd and sygvd, and planning them takes long. */
        if (!is_lapack(op) || op == OP_SYEV || op == OP_SYGV)
            continue;
        for (enum precision p = 0; p < PREC_COUNT; p++) {
            if (precision_in(p, routines[op].precisions)) {
                measure_shapes(op, p, &worst);
                measure_random_shapes(op, p, &worst);
            }
        }
        assert_true(worst.ratio >= 0);
        call_describe(&worst.call, what, sizeof what);
        printf("%s: %.3f of the bound for %s\n", device->type, worst.ratio, what);
        excessive += worst.ratio > 1;
    }
    assert_int_equal(excessive, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(workspaces_are_within_the_bound, (void *)&hopper),
        cmocka_unit_test_prestate(workspaces_are_within_the_bound, (void *)&processor),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
