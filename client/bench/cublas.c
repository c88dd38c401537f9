/* cuBLAS in its default mode, which keeps the full precision. */
#include <ctype.h>
#include <stdio.h>

#include "client/bench/cuda.h"
#include "client/bench/foreign.h"

enum { POINTERS_TO_HOST = 0, POINTERS_TO_DEVICE = 1, ATOMICS_ALLOWED = 1 };
enum { TYPE_HALF = 2, COMPUTE_IN_FLOAT = 68, DEFAULT_ALGORITHM = -1 };

static struct {
    int (*create)(void **context);
    int (*destroy)(void *context);
    int (*version)(void *context, int *version);
    int (*set_pointer_mode)(void *context, int mode);
    int (*set_atomics_mode)(void *context, int mode);
    const char *(*explain)(int code);
} cublas;

static const struct symbol symbols[] = {
    { "cublasCreate_v2", &cublas.create },
    { "cublasDestroy_v2", &cublas.destroy },
    { "cublasGetVersion_v2", &cublas.version },
    { "cublasSetPointerMode_v2", &cublas.set_pointer_mode },
    { "cublasSetAtomicsMode", &cublas.set_atomics_mode },
    { "cublasGetStatusString", &cublas.explain },
    { 0 },
};

static void *handle, *context;
static struct foreign_call bound;

/* Its trmm works best into a second array, which then takes the place of B. */
static struct {
    const struct problem *problem;
    void **arrays, *spare;
    int b; /* its index in the arrays */
} trmm;

static blasd_status explained(int code, struct error *err)
{
    return code ? FAIL(err, BLASD_DEVICE_ERROR, "%s", cublas.explain(code)) : BLASD_OK;
}

static blasd_status cublas_open(struct setting *setting, char about[ABOUT_SIZE], struct error *err)
{
    int device, version = 0;

    if (cuda_open(setting->device, &device, err) || cuda_load("cublas", &handle, err) ||
        foreign_find(handle, symbols, err) || explained(cublas.create(&context), err))
        return err->status;
    cublas.set_atomics_mode(context, ATOMICS_ALLOWED); /* for its faster symv and hemv */
    cublas.version(context, &version);
    snprintf(about, ABOUT_SIZE, "cuBLAS %d.%d.%d%s", version / 10000, version / 100 % 100,
             version % 100, setting->options->memory == MEMORY_DEVICE ? "" : ", with cudaMemcpy");
    return BLASD_OK;
}

static void drop_spare(void)
{
    if (trmm.spare)
        cuda_release(MEMORY_DEVICE, trmm.spare);
    trmm.spare = NULL;
}

static void cublas_close(void)
{
    drop_spare();
    cublas.destroy(context);
}

static blasd_status begin(const struct call *call, struct error *err)
{
    const bool strided = call->op == OP_GEMM_STRIDED_BATCHED;
    char name[ROUTINE_NAME_SIZE];

    routine_name(call->op, call->precision, name);
    /* Its own Hgemm sums in half precision. */
    if (call->precision == PREC_H && (strided || call->op == OP_GEMM))
        return foreign_begin(&bound, handle, err, "cublasGemm%sEx",
                             strided ? "StridedBatched" : "");
    return foreign_begin(&bound, handle, err, "cublas%c%s%s", toupper(name[0]),
                         strided ? "gemm" : name + 1, strided ? "StridedBatched" : "_v2");
}

static blasd_status compose(const struct problem *problem, void *const arrays[], struct error *err)
{
    const struct call *call = &problem->call;

    if (begin(call, err))
        return err->status;
    foreign_add_pointer(&bound, context);
    for (const enum param *p = routines[call->op].params; *p; p++) {
        if (param_is(*p, KIND_ITEM_STRIDE))
            foreign_add_size(&bound, call_integer(call, *p));
        else if (!param_is(*p, KIND_CHOICE))
            foreign_add_argument(&bound, problem, arrays, *p, BY_VALUE);
        else if (*p != P_LAYOUT)
            foreign_add_int(&bound, cuda_choice(call_integer(call, *p)), BY_VALUE);
        if (param_is(*p, KIND_OPERAND) && call->precision == PREC_H)
            foreign_add_int(&bound, TYPE_HALF, BY_VALUE);
    }
    if (call->precision == PREC_H) {
        foreign_add_int(&bound, COMPUTE_IN_FLOAT, BY_VALUE);
        foreign_add_int(&bound, DEFAULT_ALGORITHM, BY_VALUE);
    }
    if (call->op == OP_TRMM) {
        foreign_add_pointer(&bound, (char *)trmm.spare + problem->arrays[trmm.b].offset);
        foreign_add_int(&bound, call->ldb, BY_VALUE);
    }
    return foreign_end(&bound, &ffi_type_sint, err);
}

static blasd_status cublas_bind(const struct problem *problem, void *arrays[MAX_OPERANDS],
                                struct error *err)
{
    /* The mode covers scalars and results alike; none of its routines has both. */
    const int mode =
        routine_result(&routines[problem->call.op]) ? POINTERS_TO_DEVICE : POINTERS_TO_HOST;

    drop_spare();
    trmm.problem = problem;
    trmm.arrays = arrays;
    trmm.b = problem_operand(problem, P_B);
    if ((problem->call.op == OP_TRMM &&
         cuda_allocate(MEMORY_DEVICE, problem->arrays[trmm.b].bytes, &trmm.spare, err)) ||
        explained(cublas.set_pointer_mode(context, mode), err))
        return err->status;
    return compose(problem, arrays, err);
}

static blasd_status cublas_call(struct error *err)
{
    void *product = trmm.spare;

    if (explained((int)foreign_invoke(&bound).returned, err))
        return err->status;
    if (!product)
        return BLASD_OK;
    trmm.spare = trmm.arrays[trmm.b];
    trmm.arrays[trmm.b] = product;
    return compose(trmm.problem, trmm.arrays, err);
}

const struct library cublas_library = {
    .name = "cublas",
    .offers = OFFERS_BLAS,
    .device_only = true,
    .column_major_only = true,
    .first_index = 1,
    .open = cublas_open,
    .close = cublas_close,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .upload = cuda_upload,
    .download = cuda_download,
    .bind = cublas_bind,
    .call = cublas_call,
    .wait = cuda_wait,
};
