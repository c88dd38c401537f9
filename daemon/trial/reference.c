#include "daemon/trial/reference.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/trial/probes/suite.h"
#include "protocol/routines/reference/lapack_inputs.h"

/* From -3 to 3, but never 0. */
static double draw(unsigned *seed)
{
    const int value = rand_r(seed) / 8 % 6 - 3;

    return value < 0 ? value : value + 1;
}

static void fill(struct matrix m, unsigned *seed)
{
    for (int64_t j = 0; j < matrix_columns(&m); j++) {
        for (int64_t i = 0; i < matrix_rows(&m); i++) {
            const double re = draw(seed), im = draw(seed);

            if (matrix_stores(&m, i, j))
                matrix_set(&m, i, j, __builtin_complex(re, im));
        }
    }
}

blasd_status reference_prepare(const struct probe *probe, struct reference *out, struct error *err)
{
    const struct call *call = &probe->call;
    unsigned seed = 1;

    *out = (struct reference){ 0 };
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const size_t bytes = (size_t)probe_bytes(probe, i);

        if (!bytes)
            continue;
        out->images[i] = malloc(bytes);
        out->wanted[i] = malloc(bytes);
        if (!out->images[i] || !out->wanted[i])
            return error_from_errno(err, "making operands");
        memset(out->images[i], CANARY, bytes);
        if (call_footprint(call, i).access & ACCESS_READ)
            fill(matrix_of(call, i, (char *)out->images[i] + probe->offsets[i]), &seed);
        memcpy(out->wanted[i], out->images[i], bytes);
    }
    return probe_suites[probe->family]->expect(probe, out, err);
}

blasd_status reference_prepare_timing(const struct probe *probe, struct reference *out,
                                      struct error *err)
{
    *out = (struct reference){ 0 };
    if (!is_lapack(probe->call.op))
        return BLASD_OK;
    if (probe_has_empty_operand(probe))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "a call with an empty operand is not timed");
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const size_t bytes = (size_t)probe_bytes(probe, i);

        out->images[i] = bytes ? calloc(bytes, 1) : NULL;
        if (bytes && !out->images[i])
            return error_from_errno(err, "making operands");
    }

    const struct host_call inputs = host_call_of(&probe->call, out->images, probe->offsets);

    lapack_fill_inputs(&inputs);
    return BLASD_OK;
}

/* Adds the squares of an output's errors, and of its wanted values. */
static void add_squares(const struct probe *probe, const struct reference *reference, int output,
                        double *error, double *result)
{
    const enum precision precision = call_operand_precision(&probe->call, output);
    const int64_t count = probe_bytes(probe, output) / precision_size(precision);

    for (int64_t i = 0; i < count; i++) {
        const struct scalar got = scalar_load(precision, reference->images[output], i);
        const struct scalar want = scalar_load(precision, reference->wanted[output], i);

        if (isnan(want.re))
            continue;
        *error += pow(got.re - want.re, 2) + pow(got.im - want.im, 2);
        *result += pow(want.re, 2) + pow(want.im, 2);
    }
}

double reference_l2_norm(const struct probe *probe, const struct reference *reference)
{
    const struct probe_suite *suite = probe_suites[probe->family];
    double error = 0, result = 0;

    if (suite->l2_norm)
        return suite->l2_norm(probe, reference);
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const struct operand_spec *spec = call_operand(&probe->call, i);

        if (spec->access & ACCESS_WRITE && !element_is_index(spec->element))
            add_squares(probe, reference, i, &error, &result);
    }
    return sqrt(error / fmax(result, 1));
}

blasd_status reference_compare(const struct probe *probe, const struct reference *reference,
                               struct error *err)
{
    if (probe_suites[probe->family]->compare(probe, reference, err))
        return err->status;
    if (reference->max_l2_norm && !(reference_l2_norm(probe, reference) <= reference->max_l2_norm))
        return FAIL(err, BLASD_DEVICE_ERROR, "wrong result: the error's L2 norm is %.3g, above %g",
                    reference_l2_norm(probe, reference), reference->max_l2_norm);
    return BLASD_OK;
}

void reference_release(struct reference *reference)
{
    for (int i = 0; i < MAX_OPERANDS; i++) {
        free(reference->images[i]);
        free(reference->wanted[i]);
    }
    *reference = (struct reference){ 0 };
}
