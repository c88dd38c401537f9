/* The host BLAS, through its CBLAS functions. */
#include "client/ctl/bench/host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/ctl/bench/foreign.h"
#include "client/ctl/bench/library.h"

static void *handle;
static struct foreign_call bound;
static void *result; /* where the function's value belongs, if it has one */

const char *host_blas_file(void)
{
    const char *file = getenv("BLASD_HOST_BLAS");

    return file && *file ? file : "libopenblas.so.0";
}

static blasd_status host_open(struct setting *setting, char about[ABOUT_SIZE], struct error *err)
{
    const char *(*configuration)(void);

    (void)setting;
    if (foreign_load((const char *[]){ host_blas_file(), NULL }, &handle, err))
        return err->status;
    /* This names the kernels that OpenBLAS has chosen, which decide its speed. */
    configuration = (const char *(*)(void))dlsym(handle, "openblas_get_config");
    snprintf(about, ABOUT_SIZE, "%s", configuration ? configuration() : host_blas_file());
    return BLASD_OK;
}

static ffi_type *result_type(const struct problem *problem)
{
    if (routine_finds_index(&routines[problem->call.op]))
        return &ffi_type_ulong;
    return problem->arrays[OPERAND_RESULT].element == 8 ? &ffi_type_double : &ffi_type_float;
}

static blasd_status host_bind(const struct problem *problem, void *arrays[OPERAND_COUNT],
                              struct error *err)
{
    const struct call *call = &problem->call;
    const struct routine *r = &routines[call->op];
    const bool stores_result = call->op == OP_DOTU || call->op == OP_DOTC;
    char name[ROUTINE_NAME_SIZE];

    if (!routine_is_standard(r, call->precision)) /* some have these names, with other meanings */
        return FAIL(err, BLASD_UNSUPPORTED, "this is not a standard routine");
    routine_name(call->op, call->precision, name);
    if (foreign_begin(&bound, handle, err, "cblas_%s%s", name, stores_result ? "_sub" : ""))
        return err->status;
    result = stores_result ? NULL : arrays[OPERAND_RESULT];
    for (const enum param *p = r->params; *p; p++) {
        const bool array = *p == P_ROTATION || routine_scalar_is_complex(r, call->precision, *p);

        if (param_is_integer(*p))
            foreign_add_int(&bound, call->integer[*p], BY_VALUE);
        else if (!param_is_operand(*p))
            foreign_add_scalar(&bound, call, *p, array ? BY_REFERENCE : BY_VALUE);
        else if (*p != P_RESULT || stores_result)
            foreign_add_pointer(&bound,
                                (char *)arrays[*p - P_A] + problem->arrays[*p - P_A].offset);
    }
    return foreign_end(&bound, result ? result_type(problem) : &ffi_type_void, err);
}

static blasd_status host_call(struct error *err)
{
    const union foreign_value value = foreign_invoke(&bound);

    (void)err;
    if (result)
        memcpy(result, &value, bound.interface.rtype->size);
    return BLASD_OK;
}

const struct library host_library = {
    .name = "host",
    .open = host_open,
    .bind = host_bind,
    .call = host_call,
};
