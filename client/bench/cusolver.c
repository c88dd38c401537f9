/* cuSOLVER's dense routines in their default mode. The workspace is allocated in advance. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/bench/cuda.h"
#include "client/bench/cusolver_signatures.h"
#include "protocol/routines/spectral.h"
#include "protocol/util/util.h"

enum { MAX_STEPS = 2 };

static struct {
    int (*create)(void **context);
    int (*destroy)(void *context);
    int (*create_options)(void **options);
    int (*destroy_options)(void *options);
    int (*property)(int which, int *value);
} cusolver;

static const struct symbol symbols[] = {
    { "cusolverDnCreate", &cusolver.create },
    { "cusolverDnDestroy", &cusolver.destroy },
    { "cusolverDnCreateParams", &cusolver.create_options },
    { "cusolverDnDestroyParams", &cusolver.destroy_options },
    { "cusolverGetProperty", &cusolver.property },
    { 0 },
};

static void *handle, *context, *options;

/* A routine is one of its functions, or a factorisation and then a solve. */
static struct foreign_call steps[MAX_STEPS];
static int step_count;

static struct workspace {
    int elements;
    size_t bytes, host_bytes;
    void *device, *host;
    void *info;  /* on the device, where the routine has no such operand */
    void *u, *v; /* likewise, as gesvdp writes them even for values alone */
    double perturbation;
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
        foreign_find(handle, symbols, err) || explained(cusolver.create(&context), err) ||
        explained(cusolver.create_options(&options), err))
        return err->status;
    for (int i = 0; i < (int)COUNT(version); i++)
        cusolver.property(i, &version[i]);
    snprintf(about, ABOUT_SIZE, "cuSOLVER %d.%d.%d%s", version[0], version[1], version[2],
             setting->options->memory == MEMORY_DEVICE ? "" : ", with cudaMemcpy");
    return BLASD_OK;
}

static void drop_workspace(void)
{
    void *const on_device[] = { workspace.device, workspace.info, workspace.u, workspace.v };

    for (size_t i = 0; i < COUNT(on_device); i++)
        if (on_device[i])
            cuda_release(MEMORY_DEVICE, on_device[i]);
    free(workspace.host);
    workspace = (struct workspace){ 0 };
}

static void cusolver_close(void)
{
    drop_workspace();
    cusolver.destroy_options(options);
    cusolver.destroy(context);
}

static void add_workspace_size(struct foreign_call *f, int argument, bool query)
{
    size_t *bytes = argument == WORK_BYTES ? &workspace.bytes : &workspace.host_bytes;

    if (query)
        foreign_add_pointer(f, argument == WORK_ELEMENTS ? (void *)&workspace.elements : bytes);
    else if (argument == WORK_ELEMENTS)
        foreign_add_int(f, workspace.elements, BY_VALUE);
    else
        foreign_add_size(f, (int64_t)*bytes);
}

static void add_own_argument(struct foreign_call *f, int argument, const struct call *call,
                             bool query)
{
    static const int data_types[PREC_COUNT] = {
        [PREC_S] = 0, [PREC_D] = 1, [PREC_C] = 4, [PREC_Z] = 5
    };

    switch (argument) {
    case OPTIONS:
        foreign_add_pointer(f, options);
        break;
    case DATA_TYPE:
        foreign_add_int(f, data_types[call->precision], BY_VALUE);
        break;
    case REAL_TYPE:
        foreign_add_int(f, data_types[precision_real(call->precision)], BY_VALUE);
        break;
    case SVD_JOB:
        foreign_add_int(f, cuda_choice(svd_left_job(call)), BY_VALUE);
        break;
    case THIN:
        foreign_add_int(f, svd_left_job(call) != BLASD_VECTORS, BY_VALUE);
        break;
    case PERTURBATION:
        foreign_add_pointer(f, &workspace.perturbation);
        break;
    case WORK:
        foreign_add_pointer(f, workspace.device);
        break;
    case HOST_WORK:
        foreign_add_pointer(f, workspace.host);
        break;
    default:
        add_workspace_size(f, argument, query);
    }
}

/* The function for `op`, which is the problem's routine or one step of it. */
static blasd_status compose(struct foreign_call *f, enum op op, bool query,
                            const struct problem *problem, void *const arrays[], struct error *err)
{
    const struct signature *s = &cusolver_signatures[op];
    const struct call *call = &problem->call;
    char name[ROUTINE_NAME_SIZE];

    routine_name(op, call->precision, name);
    name[0] = (char)toupper(name[0]);
    if (foreign_begin(f, handle, err, "cusolverDn%s%s", s->generic ? s->generic : name,
                      query ? "_bufferSize" : ""))
        return err->status;
    foreign_add_pointer(f, context);
    for (const int *a = query ? s->query : s->arguments; *a; a++) {
        const enum param p = *a == P_M && call->op == OP_GESV ? P_N : (enum param)(*a);

        if (*a >= P_COUNT)
            add_own_argument(f, *a, call, query);
        else if (p == P_INFO && !routine_position(&routines[op], P_INFO))
            foreign_add_pointer(f, workspace.info);
        else if ((p == P_U || p == P_VT) && workspace.u)
            foreign_add_pointer(f, p == P_U ? workspace.u : workspace.v);
        else if (p == P_LDU && workspace.u)
            foreign_add_size(f, call->m);
        else if (param_is(p, KIND_CHOICE))
            foreign_add_int(f, cuda_choice(foreign_choice(call, p)), BY_VALUE);
        else if (s->generic && param_is(p, KINDS_INTEGER))
            foreign_add_size(f, call_integer(call, p));
        else
            foreign_add_argument(f, problem, arrays, p, BY_VALUE);
    }
    return foreign_end(f, &ffi_type_sint, err);
}

static blasd_status make_unwanted_vectors(const struct call *call, struct error *err)
{
    const int64_t row_bytes = min64(call->m, call->n) * precision_size(call->precision);

    if (!is_svd(call->op) || svd_left_job(call) != BLASD_NO_VECTORS)
        return BLASD_OK;
    if (cuda_allocate(MEMORY_DEVICE, call->m * row_bytes, &workspace.u, err))
        return err->status;
    return cuda_allocate(MEMORY_DEVICE, call->n * row_bytes, &workspace.v, err);
}

static blasd_status make_workspace(enum op op, const struct problem *problem, void *const arrays[],
                                   struct error *err)
{
    struct foreign_call query;
    int64_t bytes;

    drop_workspace();
    if (make_unwanted_vectors(&problem->call, err))
        return err->status;
    if (*cusolver_signatures[op].query && (compose(&query, op, true, problem, arrays, err) ||
                                           explained((int)foreign_invoke(&query).returned, err)))
        return err->status;
    bytes = (int64_t)workspace.bytes + workspace.elements * precision_size(problem->call.precision);
    if (cuda_allocate(MEMORY_DEVICE, max64(bytes, 1), &workspace.device, err) ||
        cuda_allocate(MEMORY_DEVICE, sizeof(int), &workspace.info, err))
        return err->status;
    return allocate_ordinary(max64((int64_t)workspace.host_bytes, 1), &workspace.host, err);
}

/* The routine that does the first step, or all, of this one. */
static enum op first_step(enum op op)
{
    switch (op) {
    case OP_GESV:
        return OP_GETRF;
    case OP_POSV:
        return OP_POTRF;
    case OP_SYEV:
        return OP_SYEVD;
    case OP_SYGV:
        return OP_SYGVD;
    case OP_GESVD:
        return OP_GESDD;
    default:
        return op;
    }
}

static blasd_status cusolver_bind(const struct problem *problem, void *arrays[MAX_OPERANDS],
                                  struct error *err)
{
    const struct call *call = &problem->call;
    const enum op op = call->op, first = first_step(op);

    /* Its own gesv and gels refine a solution iteratively, and leave no factors. */
    if (!*cusolver_signatures[first].arguments)
        return FAIL(err, BLASD_UNSUPPORTED, "it has no %s like LAPACK's", routines[op].name);
    if (is_svd(op) && svd_left_job(call) != svd_right_job(call))
        return FAIL(err, BLASD_UNSUPPORTED,
                    "its gesvdp has one job for both sides, and leaves no vectors in A");
    step_count = op == OP_GESV || op == OP_POSV ? 2 : 1;
    if (make_workspace(first, problem, arrays, err) ||
        compose(&steps[0], first, false, problem, arrays, err))
        return err->status;
    if (step_count == 1)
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
    .gives_v = true,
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
