/* The host BLAS, through its CBLAS functions, or the host's LAPACK. */
#include "client/bench/host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/bench/foreign.h"
#include "client/bench/host_lapack.h"
#include "client/bench/library.h"

static void *handle;
static const char *prefix; /* of all its names */
static bool times_lapack;
static struct foreign_call bound;
static void *result; /* where the function's value belongs, if it has one */

const char *host_blas_file(void)
{
    const char *file = getenv("BLASD_HOST_BLAS");

    return file && *file ? file : "libopenblas.so.0";
}

static blasd_status host_open(struct setting *setting, char about[ABOUT_SIZE], struct error *err)
{
    const char *file = getenv("BLASD_HOST_LAPACK");
    void *configuration;

    times_lapack = is_lapack(setting->options->call.op);
    if (!times_lapack || !file || !*file)
        file = host_blas_file();
    if (foreign_load((const char *[]){ file, NULL }, &handle, err))
        return err->status;
    /* This names the kernels that OpenBLAS has chosen, which decide its speed. */
    configuration = dlsym(handle, "scipy_openblas_get_config");
    prefix = configuration ? "scipy_" : "";
    if (!configuration)
        configuration = dlsym(handle, "openblas_get_config");
    snprintf(about, ABOUT_SIZE, "%s",
             configuration ? ((const char *(*)(void))configuration)() : file);
    return BLASD_OK;
}

static ffi_type *result_type(const struct problem *problem)
{
    if (routine_finds_index(&routines[problem->call.op]))
        return &ffi_type_ulong;
    return problem->arrays[problem_operand(problem, P_RESULT)].element == 8 ? &ffi_type_double
                                                                            : &ffi_type_float;
}

static blasd_status host_bind(const struct problem *problem, void *arrays[MAX_OPERANDS],
                              struct error *err)
{
    const struct call *call = &problem->call;
    const struct routine *r = &routines[call->op];
    const int value = problem_operand(problem, P_RESULT);
    const bool stores_result =
        value != NO_OPERAND && precision_is_complex(call_operand_precision(call, value));
    char name[ROUTINE_NAME_SIZE];

    if (times_lapack)
        return host_lapack_bind(handle, prefix, problem, arrays, err);
    if (!routine_is_standard(r, call->precision)) /* some have these names, with other meanings */
        return FAIL(err, BLASD_UNSUPPORTED, "this is not a standard routine");
    routine_name(call->op, call->precision, name);
    if (foreign_begin(&bound, handle, err, "%scblas_%s%s", prefix, name,
                      stores_result ? "_sub" : ""))
        return err->status;
    result = value == NO_OPERAND || stores_result ? NULL : arrays[value];
    for (const enum param *p = r->params; *p; p++) {
        const bool array = *p == P_ROTATION || routine_scalar_is_complex(r, call->precision, *p);

        if (param_is(*p, KINDS_INTEGER))
            foreign_add_int(&bound, call_integer(call, *p), BY_VALUE);
        else if (!param_is(*p, KIND_OPERAND))
            foreign_add_scalar(&bound, call, *p, array ? BY_REFERENCE : BY_VALUE);
        else if (*p != P_RESULT || stores_result)
            foreign_add_argument(&bound, problem, arrays, *p, BY_VALUE);
    }
    return foreign_end(&bound, result ? result_type(problem) : &ffi_type_void, err);
}

static blasd_status host_call(struct error *err)
{
    union foreign_value value;

    if (times_lapack)
        return host_lapack_call(err);
    value = foreign_invoke(&bound);
    if (result)
        memcpy(result, &value, bound.interface.rtype->size);
    return BLASD_OK;
}

const struct library host_library = {
    .name = "host",
    .offers = OFFERS_BLAS | OFFERS_LAPACK,
    .uses_mrrr = true,
    .starts_warm = true,
    .open = host_open,
    .close = host_lapack_close,
    .bind = host_bind,
    .call = host_call,
};
