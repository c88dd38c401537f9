#include "client/bench/host_lapack.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/bench/foreign.h"
#include "protocol/util/util.h"

/* syevr may use `isuppz` also where our routine does not. */
enum { WORK, RWORK, IWORK, ISUPPZ, WORKSPACE_COUNT };

static struct workspace {
    void *data;
    int32_t length;
} workspaces[WORKSPACE_COUNT];

static struct foreign_call bound;
static int32_t own_info, *info;

static void add_workspace(struct workspace *w, bool takes_array, bool takes_length)
{
    if (takes_array)
        foreign_add_pointer(&bound, w->data);
    if (takes_length)
        foreign_add_pointer(&bound, &w->length);
}

static blasd_status compose(void *handle, const char *prefix, const struct problem *problem,
                            void *arrays[MAX_OPERANDS], struct error *err)
{
    const struct call *call = &problem->call;
    const struct routine *r = &routines[call->op];
    const unsigned extra = routine_extra_workspace(r, call->precision);
    char name[ROUTINE_NAME_SIZE];

    routine_name(call->op, call->precision, name);
    if (foreign_begin(&bound, handle, err, "%s%s_", prefix, name))
        return err->status;
    for (const enum param *p = r->params; *p; p++)
        if (*p == P_ISUPPZ)
            foreign_add_pointer(&bound, workspaces[ISUPPZ].data);
        else if (*p != P_LAYOUT && *p != P_INFO)
            foreign_add_fortran_argument(&bound, problem, arrays, *p);
    add_workspace(&workspaces[WORK], r->takes_workspace, r->takes_workspace);
    add_workspace(&workspaces[RWORK], extra & TAKES_RWORK, extra & TAKES_LRWORK);
    add_workspace(&workspaces[IWORK], extra & TAKES_IWORK, extra & TAKES_LIWORK);
    foreign_add_pointer(&bound, info);
    for (const enum param *p = r->params; *p; p++)
        if (*p != P_LAYOUT && param_is(*p, KIND_CHOICE))
            foreign_add_size(&bound, 1); /* the length of a string */
    return foreign_end(&bound, &ffi_type_void, err);
}

/* Its pages are touched here, so that even the first call does not pay for them. */
static blasd_status make_workspace(struct workspace *w, double length, int64_t element,
                                   struct error *err)
{
    if (length > INT32_MAX)
        return FAIL(err, BLASD_UNSUPPORTED, "its workspace is too long for its integers");
    w->length = (int32_t)fmax(ceil(length), 1);
    if (allocate_ordinary(w->length * element, &w->data, err))
        return err->status;
    memset(w->data, 0, (size_t)(w->length * element));
    return BLASD_OK;
}

static blasd_status make_workspaces(enum precision precision, const double lengths[WORKSPACE_COUNT],
                                    struct error *err)
{
    const int64_t elements[WORKSPACE_COUNT] = { precision_size(precision),
                                                precision_size(precision_real(precision)),
                                                sizeof(int32_t), sizeof(int32_t) };

    host_lapack_close();
    for (int i = 0; i < WORKSPACE_COUNT; i++)
        if (make_workspace(&workspaces[i], lengths[i], elements[i], err))
            return err->status;
    return BLASD_OK;
}

/* A query's answer. In single precision it may have been rounded down. */
static double answer_in(int workspace, enum precision precision)
{
    const double length = scalar_load(precision, workspaces[workspace].data, 0).re;

    return length < 0x1p24 ? length : length * (1 + precision_epsilon(precision));
}

/* What a query has answered, or else the least that the routine's documentation allows. */
static void find_lengths(const struct call *call, double lengths[WORKSPACE_COUNT])
{
    const bool pair = precision_is_complex(call->precision);
    const double n = (double)call->n, k = (double)min64(call->m, call->n);

    lengths[WORK] = answer_in(WORK, call->precision);
    lengths[RWORK] = answer_in(RWORK, precision_real(call->precision));
    lengths[IWORK] = *(const int32_t *)workspaces[IWORK].data;
    lengths[ISUPPZ] = 2 * n;
    if (call->op == OP_SYEV || call->op == OP_SYGV)
        lengths[RWORK] = 3 * n;
    if (is_svd(call->op))
        lengths[RWORK] = 7 * k;
    if (call->op == OP_GESDD)
        lengths[IWORK] = 8 * k;
    if (call->op == OP_GESDD && pair && call->jobz != BLASD_NO_VECTORS)
        lengths[RWORK] = k * fmax(5 * k + 7, 2 * (double)(call->m + call->n) + 1);
}

blasd_status host_lapack_bind(void *handle, const char *prefix, const struct problem *problem,
                              void *arrays[MAX_OPERANDS], struct error *err)
{
    const enum precision precision = problem->call.precision;
    const int operand = problem_operand(problem, P_INFO);
    double lengths[WORKSPACE_COUNT] = { 0 };

    if (problem->call.layout == BLASD_ROW_MAJOR)
        return FAIL(err, BLASD_UNSUPPORTED, "LAPACK has no row-major layout");
    info = operand == NO_OPERAND ? &own_info : arrays[operand];
    if (routines[problem->call.op].takes_workspace) {
        if (make_workspaces(precision, lengths, err) ||
            compose(handle, prefix, problem, arrays, err))
            return err->status;
        for (int i = 0; i < WORKSPACE_COUNT; i++)
            workspaces[i].length = -1; /* asks for the lengths with which it is fastest */
        if (host_lapack_call(err))
            return err->status;
        find_lengths(&problem->call, lengths);
        if (make_workspaces(precision, lengths, err))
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
    for (int i = 0; i < WORKSPACE_COUNT; i++) {
        free(workspaces[i].data);
        workspaces[i].data = NULL;
    }
}
