/* cuSOLVER's dense routines in their default mode. The workspace is allocated in advance. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/bench/cuda.h"
#include "client/bench/foreign.h"
#include "protocol/util/util.h"

/* The arguments that are not in the routine table. A query takes the addresses of the sizes. */
enum {
    WORK = P_COUNT,
    WORK_ELEMENTS,
    WORK_BYTES,
    HOST_WORK,
    HOST_WORK_BYTES,
    DATA_TYPE,
};

enum { MAX_STEPS = 2 };

/* What follows the handle in a function, and in its query for the size of the workspace. */
static const struct signature {
    int arguments[MAX_PARAMS], query[MAX_PARAMS];
} signatures[OP_COUNT] = {
    /* clang-format off */
    [OP_GETRF] = { { P_M, P_N, P_A, P_LDA, WORK, P_IPIV, P_INFO },
                   { P_M, P_N, P_A, P_LDA, WORK_ELEMENTS } },
    [OP_GETRS] = { { P_TRANS, P_N, P_NRHS, P_A, P_LDA, P_IPIV, P_B, P_LDB, P_INFO } },
    [OP_POTRF] = { { P_UPLO, P_N, P_A, P_LDA, WORK, WORK_ELEMENTS, P_INFO },
                   { P_UPLO, P_N, P_A, P_LDA, WORK_ELEMENTS } },
    [OP_POTRS] = { { P_UPLO, P_N, P_NRHS, P_A, P_LDA, P_B, P_LDB, P_INFO } },
    [OP_POTRI] = { { P_UPLO, P_N, P_A, P_LDA, WORK, WORK_ELEMENTS, P_INFO },
                   { P_UPLO, P_N, P_A, P_LDA, WORK_ELEMENTS } },
    [OP_TRTRI] = { { P_UPLO, P_DIAG, P_N, DATA_TYPE, P_A, P_LDA, WORK, WORK_BYTES, HOST_WORK,
                     HOST_WORK_BYTES, P_INFO },
                   { P_UPLO, P_DIAG, P_N, DATA_TYPE, P_A, P_LDA, WORK_BYTES, HOST_WORK_BYTES } },
    [OP_GEQRF] = { { P_M, P_N, P_A, P_LDA, P_TAU, WORK, WORK_ELEMENTS, P_INFO },
                   { P_M, P_N, P_A, P_LDA, WORK_ELEMENTS } },
    [OP_ORGQR] = { { P_M, P_N, P_K, P_A, P_LDA, P_TAU, WORK, WORK_ELEMENTS, P_INFO },
                   { P_M, P_N, P_K, P_A, P_LDA, P_TAU, WORK_ELEMENTS } },
    [OP_ORMQR] = { { P_SIDE, P_TRANS, P_M, P_N, P_K, P_A, P_LDA, P_TAU, P_C, P_LDC, WORK,
                     WORK_ELEMENTS, P_INFO },
                   { P_SIDE, P_TRANS, P_M, P_N, P_K, P_A, P_LDA, P_TAU, P_C, P_LDC,
                     WORK_ELEMENTS } },
    /* clang-format on */
};

static struct {
    int (*create)(void **context);
    int (*destroy)(void *context);
    int (*property)(int which, int *value);
} cusolver;

static const struct symbol symbols[] = {
    { "cusolverDnCreate", &cusolver.create },
    { "cusolverDnDestroy", &cusolver.destroy },
    { "cusolverGetProperty", &cusolver.property },
    { 0 },
};

static void *handle, *context;

/* A routine is one of its functions, or a factorisation and then a solve. */
static struct foreign_call steps[MAX_STEPS];
static int step_count;

static struct workspace {
    int elements;
    size_t bytes, host_bytes;
    void *device, *host;
    void *info; /* on the device, where the routine has no such operand */
} workspace;

static blasd_status explained(int code, struct error *err)
{
    static const char *const names[] = {
        [1] = "not initialised",    [2] = "out of memory",    [3] = "invalid value",
        [4] = "wrong architecture", [6] = "execution failed", [7] = "internal error",
        [9] = "not supported",
    };
    const char *name = (size_t)code < COUNT(names) ? names[code] : NULL;

    return code ? FAIL(err, BLASD_DEVICE_ERROR, "status %d: %s", code, name ? name : "unknown")
                : BLASD_OK;
}

static blasd_status cusolver_open(struct setting *setting, char about[ABOUT_SIZE],
                                  struct error *err)
{
    int device, version[3] = { 0 };

    if (cuda_open(setting->device, &device, err) || cuda_load("cusolver", &handle, err) ||
        foreign_find(handle, symbols, err) || explained(cusolver.create(&context), err))
        return err->status;
    for (int i = 0; i < (int)COUNT(version); i++)
        cusolver.property(i, &version[i]);
    snprintf(about, ABOUT_SIZE, "cuSOLVER %d.%d.%d%s", version[0], version[1], version[2],
             setting->options->memory == MEMORY_DEVICE ? "" : ", with cudaMemcpy");
    return BLASD_OK;
}

static void drop_workspace(void)
{
    if (workspace.device)
        cuda_release(MEMORY_DEVICE, workspace.device);
    if (workspace.info)
        cuda_release(MEMORY_DEVICE, workspace.info);
    free(workspace.host);
    workspace = (struct workspace){ 0 };
}

static void cusolver_close(void)
{
    drop_workspace();
    cusolver.destroy(context);
}

static void add_own_argument(struct foreign_call *f, int argument, enum precision precision,
                             bool query)
{
    static const int data_types[PREC_COUNT] = {
        [PREC_S] = 0, [PREC_D] = 1, [PREC_C] = 4, [PREC_Z] = 5
    };
    size_t *bytes = argument == WORK_BYTES ? &workspace.bytes : &workspace.host_bytes;

    if (argument == DATA_TYPE)
        foreign_add_int(f, data_types[precision], BY_VALUE);
    else if (argument == WORK || argument == HOST_WORK)
        foreign_add_pointer(f, argument == WORK ? workspace.device : workspace.host);
    else if (query)
        foreign_add_pointer(f, argument == WORK_ELEMENTS ? (void *)&workspace.elements : bytes);
    else if (argument == WORK_ELEMENTS)
        foreign_add_int(f, workspace.elements, BY_VALUE);
    else
        foreign_add_size(f, (int64_t)*bytes);
}

/* The function for `op`, which is the problem's routine or one step of it. */
static blasd_status compose(struct foreign_call *f, enum op op, bool query,
                            const struct problem *problem, void *const arrays[], struct error *err)
{
    const struct call *call = &problem->call;
    const bool generic = op == OP_TRTRI; /* one function for all types, with 64-bit sizes */
    char name[ROUTINE_NAME_SIZE];

    routine_name(op, call->precision, name);
    if (foreign_begin(f, handle, err, "cusolverDn%c%s%s", generic ? 'X' : toupper(name[0]),
                      name + 1, query ? "_bufferSize" : ""))
        return err->status;
    foreign_add_pointer(f, context);
    for (const int *a = query ? signatures[op].query : signatures[op].arguments; *a; a++) {
        const enum param p = *a == P_M && call->op == OP_GESV ? P_N : (enum param)(*a);

        if (*a >= P_COUNT)
            add_own_argument(f, *a, call->precision, query);
        else if (p == P_INFO && !routine_position(&routines[op], P_INFO))
            foreign_add_pointer(f, workspace.info);
        else if (param_is(p, KIND_CHOICE))
            foreign_add_int(f, cuda_choice(foreign_choice(call, p)), BY_VALUE);
        else if (generic && param_is(p, KINDS_INTEGER))
            foreign_add_size(f, call_integer(call, p));
        else
            foreign_add_argument(f, problem, arrays, p, BY_VALUE);
    }
    return foreign_end(f, &ffi_type_sint, err);
}

static blasd_status make_workspace(enum op op, const struct problem *problem, void *const arrays[],
                                   struct error *err)
{
    struct foreign_call query;
    int64_t bytes;

    drop_workspace();
    if (*signatures[op].query && (compose(&query, op, true, problem, arrays, err) ||
                                  explained((int)foreign_invoke(&query).returned, err)))
        return err->status;
    bytes = (int64_t)workspace.bytes + workspace.elements * precision_size(problem->call.precision);
    if (cuda_allocate(MEMORY_DEVICE, max64(bytes, 1), &workspace.device, err) ||
        cuda_allocate(MEMORY_DEVICE, sizeof(int), &workspace.info, err))
        return err->status;
    return allocate_ordinary(max64((int64_t)workspace.host_bytes, 1), &workspace.host, err);
}

static blasd_status cusolver_bind(const struct problem *problem, void *arrays[MAX_OPERANDS],
                                  struct error *err)
{
    const enum op op = problem->call.op;
    const enum op first = op == OP_GESV ? OP_GETRF : op == OP_POSV ? OP_POTRF : op;

    /* Its own gesv and gels refine a solution iteratively, and leave no factors. */
    if (!*signatures[first].arguments)
        return FAIL(err, BLASD_UNSUPPORTED, "it has no %s like LAPACK's", routines[op].name);
    step_count = first == op ? 1 : 2;
    if (make_workspace(first, problem, arrays, err) ||
        compose(&steps[0], first, false, problem, arrays, err))
        return err->status;
    if (first == op)
        return BLASD_OK;
    return compose(&steps[1], op == OP_GESV ? OP_GETRS : OP_POTRS, false, problem, arrays, err);
}

static blasd_status cusolver_call(struct error *err)
{
    for (int i = 0; i < step_count; i++)
        if (explained((int)foreign_invoke(&steps[i]).returned, err))
            return err->status;
    return BLASD_OK;
}

const struct library cusolver_library = {
    .name = "cusolver",
    .offers = OFFERS_LAPACK,
    .device_only = true,
    .column_major_only = true,
    .open = cusolver_open,
    .close = cusolver_close,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .upload = cuda_upload,
    .download = cuda_download,
    .bind = cusolver_bind,
    .call = cusolver_call,
    .wait = cuda_wait,
};
