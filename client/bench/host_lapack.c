#include "client/bench/host_lapack.h"

#include <math.h>
#include <stdlib.h>

#include "client/bench/foreign.h"
#include "protocol/util/util.h"

static struct foreign_call bound;
static void *work;
static int32_t lwork, own_info, *info;

static blasd_status compose(void *handle, const char *prefix, const struct problem *problem,
                            void *arrays[MAX_OPERANDS], struct error *err)
{
    const struct call *call = &problem->call;
    const enum param *params = routines[call->op].params;
    char name[ROUTINE_NAME_SIZE];

    routine_name(call->op, call->precision, name);
    if (foreign_begin(&bound, handle, err, "%s%s_", prefix, name))
        return err->status;
    for (const enum param *p = params; *p; p++)
        if (*p != P_LAYOUT && *p != P_INFO)
            foreign_add_fortran_argument(&bound, problem, arrays, *p);
    if (routines[call->op].takes_workspace) {
        foreign_add_pointer(&bound, work);
        foreign_add_pointer(&bound, &lwork);
    }
    foreign_add_pointer(&bound, info);
    for (const enum param *p = params; *p; p++)
        if (*p != P_LAYOUT && param_is(*p, KIND_CHOICE))
            foreign_add_size(&bound, 1); /* the length of a string */
    return foreign_end(&bound, &ffi_type_void, err);
}

static blasd_status make_workspace(enum precision precision, double elements, struct error *err)
{
    host_lapack_close();
    lwork = (int32_t)fmin(fmax(ceil(elements), 1), INT32_MAX);
    return allocate_ordinary(lwork * precision_size(precision), &work, err);
}

blasd_status host_lapack_bind(void *handle, const char *prefix, const struct problem *problem,
                              void *arrays[MAX_OPERANDS], struct error *err)
{
    const enum precision precision = problem->call.precision;
    const int operand = problem_operand(problem, P_INFO);

    if (problem->call.layout == BLASD_ROW_MAJOR)
        return FAIL(err, BLASD_UNSUPPORTED, "LAPACK has no row-major layout");
    info = operand == NO_OPERAND ? &own_info : arrays[operand];
    if (routines[problem->call.op].takes_workspace) {
        if (make_workspace(precision, 1, err) || compose(handle, prefix, problem, arrays, err))
            return err->status;
        lwork = -1; /* asks for the size with which it is fastest */
        if (host_lapack_call(err) ||
            make_workspace(precision, scalar_load(precision, work, 0).re, err))
            return err->status;
    }
    return compose(handle, prefix, problem, arrays, err);
}

blasd_status host_lapack_call(struct error *err)
{
    *info = 0;
    foreign_invoke(&bound);
    return *info < 0 ? FAIL(err, BLASD_UNSUPPORTED, "it refuses argument %d", -*info) : BLASD_OK;
}

void host_lapack_close(void)
{
    free(work);
    work = NULL;
}
