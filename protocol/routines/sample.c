#include "protocol/routines/sample.h"

#include "protocol/util/util.h"

static const struct call defaults = {
    .layout = BLASD_COL_MAJOR,
    .side = BLASD_LEFT,
    .uplo = BLASD_LOWER,
    .trans = BLASD_NO_TRANS,
    .transa = BLASD_NO_TRANS,
    .transb = BLASD_NO_TRANS,
    .diag = BLASD_NON_UNIT,
    .mode = BLASD_CROSS_CORRELATION,
    .jobz = BLASD_VECTORS,
    .jobu = BLASD_VECTORS,
    .jobvt = BLASD_VECTORS,
    .range = BLASD_ALL_VALUES,
    .itype = 1,
    .il = 1,
    .channels = 1,
    .kernel_h = 1,
    .kernel_w = 1,
    .stride_h = 1,
    .stride_w = 1,
    .dilation_h = 1,
    .dilation_w = 1,
};

int64_t sample_dense_stride(const struct call *call, enum param stride)
{
    const int operand = routine_operand(&routines[call->op], stride);

    if (param_is(stride, KIND_LEADING_DIMENSION))
        return call_least_leading_dimension(call, operand);
    if (param_is(stride, KIND_ITEM_STRIDE))
        return saturated_product(call_stride(call, operand),
                                 call_stored_matrix(call, operand).cols);
    return 1;
}

static int64_t default_integer(const struct call *call, enum param p)
{
    if (p == P_IU)
        return call->n;
    return param_is(p, KINDS_STRIDE) ? sample_dense_stride(call, p) : call_integer(&defaults, p);
}

struct call sample_from_model(const struct call *model)
{
    struct call call = { .op = model->op, .precision = model->precision };

    for (const enum param *p = routines[call.op].params; *p; p++) {
        if (param_is(*p, KINDS_INTEGER)) {
            const int64_t value = call_integer(model, *p);

            call_set_integer(&call, *p, value ? value : default_integer(&call, *p));
        } else if (param_is(*p, KIND_SCALAR)) {
            call_set_scalar(&call, *p, call_scalar(model, *p));
        } else if (param_is(*p, KIND_ROTATION)) {
            memcpy(call.rotation, model->rotation, sizeof call.rotation);
        }
    }
    return call;
}

struct call sample_call(enum op op, enum precision precision, int64_t n)
{
    const struct routine *r = &routines[op];

    return sample_from_model(&(struct call){
        .op = op,
        .precision = precision,
        .m = n,
        .n = routine_is_one_loop(r) ? n * n : n,
        .k = routine_has_storage(r, STORAGE_BAND) ? n - 1 : n,
        .kl = (n - 1) / 2,
        .ku = (n - 1) / 2,
        .nrhs = n,
        .height = n,
        .width = n,
        .lda = n,
        .alpha.re = 0.5,
        .beta.re = 0.5,
        .cos.re = 0.5,
        .sin.re = 0.5,
    });
}
