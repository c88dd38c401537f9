/* The probes of LAPACK's kernels. Their results depend on rounding, so residuals judge them. */
#include <string.h>

#include "daemon/trial/probes/suite.h"
#include "protocol/routines/reference/lapack_inputs.h"
#include "protocol/routines/reference/lapack_residual.h"
#include "protocol/util/util.h"

/* More rows than ROWS can leave to one work-group, or than a GPU's waiting groups usually hold. */
enum { TALL = 70001 };

/* 67 columns are more than the widest panel, and 263 more than the largest diagonal block. */
static const struct probe_case lu_checks[] = {
    { OP_GETRF, 1103, 67, 1, 0 },
    { OP_GETRF, TALL, 5, 1, MISALIGNED },
    { OP_GETRF, 67, 139, 1, SINGULAR },
    { OP_GETRF, 523, 7, 1, BY_ROWS },
    { OP_GETRS, 1, 71, 11, TRANS_A },
    { OP_GETRF, 1, 1, 1, 0 },
    { 0 },
};

static const struct probe_case cholesky_checks[] = {
    { OP_POTRF, 1, 263, 1, 0 },
    { OP_POTRF, 1, 61, 1, UPPER | MISALIGNED },
    { OP_POTRF, 1, 131, 1, SINGULAR },
    { OP_POTRF, 1, 1, 1, 0 },
    { 0 },
};

static const struct probe_case qr_checks[] = {
    { OP_GEQRF, 1103, 67, 1, 0 },
    { OP_GEQRF, TALL, 5, 1, MISALIGNED },
    { OP_GEQRF, 67, 263, 1, 0 },
    { OP_GEQRF, 523, 2, 1, BY_ROWS },
    { OP_ORGQR, 71, 37, 29, 0 },
    { OP_GEQRF, 1, 1, 1, 0 },
    { 0 },
};

static const struct probe_case auxiliary_checks[] = {
    { OP_GELS, 4211, 2, 3, NEAR_OVERFLOW },
    { OP_GELS, 37, 2, 1, TRANS_A | MISALIGNED },
    { OP_TRTRS, 1, 1103, 1, SINGULAR },
    { OP_TRTRS, 1, 1, 1, 0 },
    { 0 },
};

static struct probe_case lu_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_GETRF, edge, edge, 1 };
}

static struct probe_case cholesky_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_POTRF, 1, edge, 1 };
}

static struct probe_case qr_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_GEQRF, edge, edge, 1 };
}

/* Only in a narrow problem do the norms take much of the time. */
static struct probe_case auxiliary_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_GELS, edge * edge / NARROW_COLUMNS, NARROW_COLUMNS, 1 };
}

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

static void scale_towards_overflow(const struct matrix *a)
{
    const double factor = precision_is_double(a->precision) ? 0x1p1000 : 0x1p110;

    for (int64_t j = 0; j < matrix_columns(a); j++)
        for (int64_t i = 0; i < matrix_rows(a); i++)
            matrix_set(a, i, j, factor * matrix_at(a, i, j));
}

/* `wanted` keeps the inputs. Scaling both A and B leaves the solution as it was. */
static blasd_status keep_inputs(const struct probe *probe, struct reference *reference,
                                struct error *err)
{
    const struct host_call inputs = host_call_of(&probe->call, reference->images, probe->offsets);

    (void)err;
    lapack_fill_inputs(&inputs);
    if (probe->options & SINGULAR) {
        /* There are two such columns, so that `info` must name the first. */
        clear_column(host_operand(&inputs, P_A), expected_info(probe) - 1);
        clear_column(host_operand(&inputs, P_A), expected_info(probe) + 2);
    }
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

    return lapack_residual(&before, &after, expected_info(probe));
}

static blasd_status compare_by_residual(const struct probe *probe,
                                        const struct reference *reference, struct error *err)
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

static double relative_residual(const struct probe *probe, const struct reference *reference)
{
    return residual_of(probe, reference).relative;
}

#define BY_RESIDUAL                                                                                \
    .expect = keep_inputs, .compare = compare_by_residual, .l2_norm = relative_residual

const struct probe_suite lu_suite = { lu_checks, lu_timed, .compute_bound = true, BY_RESIDUAL };
const struct probe_suite cholesky_suite = { cholesky_checks, cholesky_timed, .compute_bound = true,
                                            BY_RESIDUAL };
const struct probe_suite qr_suite = { qr_checks, qr_timed, .compute_bound = true, BY_RESIDUAL };
const struct probe_suite auxiliary_suite = { auxiliary_checks, auxiliary_timed, BY_RESIDUAL };
