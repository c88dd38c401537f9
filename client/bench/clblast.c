/* CLBlast, on the same OpenCL device as the daemon. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/bench/foreign.h"
#include "client/bench/opencl.h"

enum { MAX_OVERRIDES = 32 };

static void *handle;
static void *scratch; /* for GEMM, which would else allocate it in every call */
static struct foreign_call bound;

/* CLBlast has no entry for the H100. Of the sets that were timed there, these were the fastest. */
static const char *best_known(const char *device, const struct call *call)
{
#define GEMM "GEMMK=0 KREG=1 KWG=16 KWI=8 MDIMC=16 NDIMC=8 SA=1 SB=1 STRM=1 STRN=1 "
    static const char *const gemm[PREC_COUNT] = {
        [PREC_S] = GEMM "MDIMA=32 MWG=128 NDIMB=32 NWG=128 VWM=4 VWN=4",
        [PREC_D] = GEMM "MDIMA=32 MWG=128 NDIMB=16 NWG=64 VWM=2 VWN=2",
        [PREC_C] = GEMM "MDIMA=16 MWG=64 NDIMB=16 NWG=64 VWM=2 VWN=2",
    };
    static const char *const convgemm[PREC_COUNT] = {
        [PREC_S] =
            "KWID=8 MDIMAD=16 MDIMCD=16 NDIMBD=16 NDIMCD=16 PADA=1 PADB=1 VWMD=1 VWND=1 WGD=64",
    };

    if (!strstr(device, "NVIDIA H100"))
        return NULL;
    return (call->op == OP_CONVGEMM ? convgemm : gemm)[call->precision];
}

/* `text` is like "KWG=16 KWI=8", as CLBlast's tuners print it. */
static blasd_status override_gemm(const struct call *call, const char *text, struct error *err)
{
    static const int codes[PREC_COUNT] = {
        [PREC_S] = 32, [PREC_D] = 64, [PREC_C] = 3232, [PREC_Z] = 6464
    };
    int (*override)(void *, const char *, int, size_t, const char **, const size_t *);
    const char *kernel = call->op == OP_CONVGEMM ? "Xconvgemm" : "Xgemm";
    char words[MAX_OVERRIDES][32];
    const char *names[MAX_OVERRIDES];
    size_t values[MAX_OVERRIDES], count = 0;

    for (int used; *text; text += used, count++) {
        char digits[8];

        if (count == MAX_OVERRIDES ||
            sscanf(text, " %31[A-Z_0-9]=%7[0-9] %n", words[count], digits, &used) != 2)
            return FAIL(err, BLASD_INVALID_ARGUMENT, "--clblast-gemm cannot take \"%s\"", text);
        names[count] = words[count];
        values[count] = strtoul(digits, NULL, 10);
    }
    if (foreign_find(handle, (struct symbol[]){ { "CLBlastOverrideParameters", &override }, { 0 } },
                     err))
        return err->status;
    if (override(opencl.device, kernel, codes[call->precision], count, names, values))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "--clblast-gemm must give every parameter of %s",
                    kernel);
    return BLASD_OK;
}

static blasd_status clblast_open(struct setting *setting, char about[ABOUT_SIZE], struct error *err)
{
    const struct bench_options *o = setting->options;
    const char *values = o->clblast_gemm ? o->clblast_gemm : best_known(setting->device, &o->call);

    if (o->call.precision == PREC_H)
        return FAIL(err, BLASD_UNSUPPORTED, "it does not sum halves in single precision");
    if (foreign_load((const char *[]){ "libclblast.so.1", NULL }, &handle, err) ||
        opencl_open(handle, setting->device, err))
        return err->status;
    if (values && override_gemm(&o->call, values, err)) {
        opencl_close();
        return err->status;
    }
    snprintf(about, ABOUT_SIZE, "CLBlast, %s", values ? values : "as shipped");
    return BLASD_OK;
}

static void drop_scratch(void)
{
    if (scratch)
        opencl_release(MEMORY_DEVICE, scratch);
    scratch = NULL;
}

static void clblast_close(void)
{
    drop_scratch();
    opencl_close();
}

/* With no `arrays`, the shape alone: it leaves out the buffers and the scalars. */
static void add_arguments(const struct problem *problem, void *const arrays[])
{
    const struct call *call = &problem->call;
    const int result = problem_operand(problem, P_RESULT);

    for (const enum param *p = routines[call->op].params; *p && *p != P_RESULT; p++) {
        if (param_is(*p, KIND_CHOICE)) {
            foreign_add_int(&bound, call_integer(call, *p), BY_VALUE);
        } else if (param_is(*p, KINDS_INTEGER)) {
            foreign_add_size(&bound, call_integer(call, *p));
        } else if (param_is(*p, KIND_OPERAND)) {
            const int operand = problem_operand(problem, *p);
            const struct array *a = &problem->arrays[operand];

            if (arrays)
                foreign_add_pointer(&bound, arrays[operand]);
            if (!(routines[call->op].flags & LISTED))
                foreign_add_size(&bound, a->offset / a->element);
        } else if (param_is(*p, KINDS_LIST)) {
            foreign_add_pointer(&bound, (void *)call_list(call, *p)->values);
        } else if (arrays) {
            foreign_add_scalar(&bound, call, *p, BY_VALUE);
        }
        if (*p == P_N && arrays && result != NO_OPERAND) {
            foreign_add_pointer(&bound, arrays[result]);
            foreign_add_size(&bound, 0);
        }
    }
    foreign_add_pointer(&bound, &opencl.queue);
}

static blasd_status clblast_call(struct error *err)
{
    return opencl_explained((int)foreign_invoke(&bound).returned, err);
}

static blasd_status allocate_scratch(const struct problem *problem, struct error *err)
{
    size_t bytes = 0;

    if (foreign_begin(&bound, handle, err, "CLBlast%cGemmTempBufferSize",
                      toupper(*precision_name(problem->call.precision))))
        return err->status;
    add_arguments(problem, NULL);
    foreign_add_pointer(&bound, &bytes);
    if (foreign_end(&bound, &ffi_type_sint, err) || clblast_call(err))
        return err->status;
    return bytes > 0 ? opencl_allocate(MEMORY_DEVICE, (int64_t)bytes, &scratch, err) : BLASD_OK;
}

/* Dgemm, iDamax, Dzsum, DgemmStridedBatched. */
static void spell(const struct call *call, char name[ROUTINE_NAME_SIZE])
{
    char ours[ROUTINE_NAME_SIZE];
    const char *from = ours, *capital = ours + routine_finds_index(&routines[call->op]);

    routine_name(call->op, call->precision, ours);
    if (call->op == OP_SUM && precision_is_complex(call->precision))
        snprintf(ours, sizeof ours, "%ssum", call->precision == PREC_C ? "sc" : "dz");
    do {
        if (*from == '_')
            capital = ++from;
        *name++ = (char)(from == capital ? toupper(*from) : *from);
    } while (*from++);
}

static blasd_status clblast_bind(const struct problem *problem, void *arrays[MAX_OPERANDS],
                                 struct error *err)
{
    const enum op op = problem->call.op;
    char name[ROUTINE_NAME_SIZE];

    if (op == OP_ROT || op == OP_ROTM || op == OP_TBSV || op == OP_TPSV)
        return FAIL(err, BLASD_UNSUPPORTED, "it only declares this routine");
    for (int i = 0; i < MAX_OPERANDS && routines[op].flags & LISTED; i++)
        if (problem->arrays[i].offset)
            return FAIL(err, BLASD_UNSUPPORTED, "it takes no offset beside those that are listed");
    drop_scratch();
    spell(&problem->call, name);
    if ((op == OP_GEMM && allocate_scratch(problem, err)) ||
        foreign_begin(&bound, handle, err, "CLBlast%s%s", name, scratch ? "WithTempBuffer" : ""))
        return err->status;
    add_arguments(problem, arrays);
    foreign_add_pointer(&bound, NULL); /* no event */
    if (scratch)
        foreign_add_pointer(&bound, scratch);
    return foreign_end(&bound, &ffi_type_sint, err);
}

const struct library clblast_library = {
    .name = "clblast",
    .offers = OFFERS_BLAS,
    .device_only = true,
    .open = clblast_open,
    .close = clblast_close,
    .allocate = opencl_allocate,
    .release = opencl_release,
    .upload = opencl_upload,
    .download = opencl_download,
    .bind = clblast_bind,
    .call = clblast_call,
    .wait = opencl_wait,
};
