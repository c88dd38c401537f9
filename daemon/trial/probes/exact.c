#include "daemon/trial/probes/exact.h"

#include <string.h>

static void expect_output(const struct host_call *inputs, int operand, const struct matrix *wanted)
{
    for (int64_t j = 0; j < matrix_columns(wanted); j++)
        for (int64_t i = 0; i < matrix_rows(wanted); i++)
            if (matrix_stores(wanted, i, j))
                matrix_set(wanted, i, j, definition_element(inputs, operand, i, j).value);
}

blasd_status expect_from(const struct host_call *inputs, const struct host_call *wanted,
                         struct error *err)
{
    const struct call *call = inputs->call;

    if (!definition_exists(call->op))
        return FAIL(err, BLASD_UNSUPPORTED, "there is no exact check for %s",
                    routines[call->op].name);
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (call_footprint(call, i).access & ACCESS_WRITE)
            expect_output(inputs, i, &wanted->operands[i]);
    return BLASD_OK;
}

blasd_status expect_definition(const struct probe *probe, struct reference *reference,
                               struct error *err)
{
    const struct host_call inputs = host_call_of(&probe->call, reference->images, probe->offsets);
    const struct host_call wanted = host_call_of(&probe->call, reference->wanted, probe->offsets);

    return expect_from(&inputs, &wanted, err);
}

static blasd_status compare_operand(const struct probe *probe, int operand,
                                    const struct reference *reference, double tolerance,
                                    struct error *err)
{
    const char *image = reference->images[operand], *wanted = reference->wanted[operand];
    const struct call *call = &probe->call;
    const enum precision precision = call_operand_precision(call, operand);
    const int64_t size = call_footprint(call, operand).element;
    const int64_t count = probe_bytes(probe, operand) / size;
    const char *name = param_name(call_operand(call, operand)->param);

    for (int64_t i = 0; i < count; i++) {
        const long long position = i - probe->offsets[operand] / size;
        struct scalar got, want;

        if (memcmp(image + i * size, wanted + i * size, (size_t)size) == 0)
            continue;
        if (element_is_index(call_operand(call, operand)->element))
            return FAIL(err, BLASD_DEVICE_ERROR, "wrong result: not the first largest element");
        got = scalar_load(precision, image, i);
        want = scalar_load(precision, wanted, i);
        if (isnan(want.re))
            return FAIL(err, BLASD_DEVICE_ERROR, "it wrote %s[%lld], which is outside the result",
                        name, position);
        if (!reference->max_l2_norm && !(hypot(got.re - want.re, got.im - want.im) <= tolerance))
            return FAIL(err, BLASD_DEVICE_ERROR, "wrong result: %s[%lld] is %.9g, not %.9g", name,
                        position, got.re != want.re ? got.re : got.im,
                        got.re != want.re ? want.re : want.im);
    }
    return BLASD_OK;
}

blasd_status compare_within(const struct probe *probe, const struct reference *reference,
                            double tolerance, struct error *err)
{
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (reference->images[i] && compare_operand(probe, i, reference, tolerance, err))
            return err->status;
    return BLASD_OK;
}

blasd_status compare_exactly(const struct probe *probe, const struct reference *reference,
                             struct error *err)
{
    return compare_within(probe, reference, 0, err);
}
