#include "daemon/trial/probes/residual.h"

#include <string.h>

#include "protocol/routines/reference/lapack_inputs.h"
#include "protocol/routines/reference/lapack_residual.h"
#include "protocol/util/util.h"

/* The column, from 1, in which the routine must find that A is singular or indefinite; or 0. */
static int expected_info(const struct probe *probe)
{
    const struct call *call = &probe->call;

    return probe->options & SINGULAR ? (int)(call->op == OP_GETRF ? call->m : call->n) * 2 / 3 : 0;
}

static void clear_column(const struct matrix *a, int64_t j)
{
    for (int64_t i = 0; i < matrix_rows(a); i++)
        if (matrix_stores(a, i, j))
            matrix_set(a, i, j, 0);
}

static void make_toeplitz(const struct matrix *a)
{
    for (int64_t j = 0; j < matrix_columns(a); j++)
        for (int64_t i = 0; i < matrix_rows(a); i++)
            if (matrix_stores(a, i, j))
                matrix_set(a, i, j, i == j ? 2 : i == j + 1 || j == i + 1 ? -1 : 0);
}

static void scale_towards_overflow(const struct matrix *a)
{
    const double factor = precision_is_double(a->precision) ? 0x1p1000 : 0x1p110;

    for (int64_t j = 0; j < matrix_columns(a); j++)
        for (int64_t i = 0; i < matrix_rows(a); i++)
            matrix_set(a, i, j, factor * matrix_at(a, i, j));
}

/* `wanted` keeps the inputs. Scaling both A and B leaves the solution as it was. */
blasd_status keep_inputs(const struct probe *probe, struct reference *reference, struct error *err)
{
    const struct host_call inputs = host_call_of(&probe->call, reference->images, probe->offsets);

    (void)err;
    lapack_fill_inputs(&inputs);
    if (probe->options & SINGULAR) {
        /* There are two such columns, so that `info` must name the first. */
        clear_column(host_operand(&inputs, P_A), expected_info(probe) - 1);
        clear_column(host_operand(&inputs, P_A), expected_info(probe) + 2);
    }
    if (probe->options & TOEPLITZ)
        make_toeplitz(host_operand(&inputs, P_A));
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (reference->images[i])
            memcpy(reference->wanted[i], reference->images[i], (size_t)probe_bytes(probe, i));
    if (probe->options & NEAR_OVERFLOW) {
        scale_towards_overflow(host_operand(&inputs, P_A));
        scale_towards_overflow(host_operand(&inputs, P_B));
    }
    return BLASD_OK;
}

static bool is_in_result(const struct footprint *f, int64_t position)
{
    int64_t begin, end;

    if (!(f->access & ACCESS_WRITE) || position < 0 || position / f->pitch >= f->cols)
        return false;
    footprint_owned(f, position / f->pitch, &begin, &end);
    return position % f->pitch >= begin && position % f->pitch < end;
}

static blasd_status require_rest_unchanged(const struct probe *probe, int operand,
                                           const struct reference *reference, struct error *err)
{
    const char *image = reference->images[operand], *before = reference->wanted[operand];
    const struct footprint f = call_footprint(&probe->call, operand);
    const int64_t bytes = probe_bytes(probe, operand);

    for (int64_t at = 0; at < bytes; at += f.element) {
        const long long position = (at - probe->offsets[operand]) / f.element;

        if (!is_in_result(&f, position) && memcmp(image + at, before + at, (size_t)f.element) != 0)
            return FAIL(err, BLASD_DEVICE_ERROR, "it wrote %s[%lld], which is outside the result",
                        param_name(call_operand(&probe->call, operand)->param), position);
    }
    return BLASD_OK;
}

static struct residual residual_of(const struct probe *probe, const struct reference *reference)
{
    const struct host_call before = host_call_of(&probe->call, reference->wanted, probe->offsets);
    const struct host_call after = host_call_of(&probe->call, reference->images, probe->offsets);
    const struct residual equations = lapack_residual(&before, &after, expected_info(probe));

    if (!is_spectral(probe->call.op) || equations.error > ERROR_LIMIT)
        return equations;

    const struct residual signs = lapack_sign_residual(&after);

    return signs.error > equations.error ? signs : equations;
}

blasd_status compare_by_residual(const struct probe *probe, const struct reference *reference,
                                 struct error *err)
{
    const struct residual residual = residual_of(probe, reference);

    for (int i = 0; i < MAX_OPERANDS; i++)
        if (require_rest_unchanged(probe, i, reference, err))
            return err->status;
    if (isinf(residual.error))
        return FAIL(err, BLASD_DEVICE_ERROR, "wrong result: %s", residual.fault);
    if (!reference->max_l2_norm && residual.error > ERROR_LIMIT)
        return FAIL(err, BLASD_DEVICE_ERROR, "wrong result: %s; the relative residual is %.3g",
                    residual.fault, residual.relative);
    return BLASD_OK;
}

double relative_residual(const struct probe *probe, const struct reference *reference)
{
    return residual_of(probe, reference).relative;
}
