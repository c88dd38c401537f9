#include "client/bench/problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/routines/reference/lapack_inputs.h"
#include "protocol/routines/reference/random.h"
#include "protocol/util/util.h"

/* Fills outputs that are not read. Unlike NaN, it is fair to libraries that multiply it by 0. */
#define POISON 1e30
#define HALF_POISON 6e4

blasd_status allocate_ordinary(int64_t bytes, void **pointer, struct error *err)
{
    *pointer = aligned_alloc(4 * KIB, (size_t)round_up(bytes, 4 * KIB));
    return *pointer ? BLASD_OK : error_from_errno(err, "allocating %lld bytes", (long long)bytes);
}

/* Each real and imaginary part becomes `centre`, plus or minus up to `radius`. */
static void fill(const struct array *a, enum precision precision, double centre, double radius,
                 uint64_t *random)
{
    const enum precision part = precision == PREC_H ? PREC_H : precision_real(precision);
    const int64_t count = a->bytes / precision_size(part);

    for (int64_t i = 0; i < count; i++)
        scalar_store(part, a->data, i,
                     (struct scalar){ centre + radius * next_uniform(random), 0 });
}

/* A diagonal near 1 and small entries beside it keep a solve well conditioned at any size. */
static void fill_triangular(const struct call *call, int operand, const struct array *a,
                            uint64_t *random)
{
    const struct matrix m = matrix_of(call, operand, a->data + a->offset);
    const int64_t width = min64(m.stored.below + m.stored.above + 1, m.stored.rows);

    fill(a, call->precision, 0, 0.5 / sqrt((double)width), random);
    for (int64_t i = 0; i < m.stored.rows; i++) {
        const int64_t at = matrix_index(&m, i, i);
        struct scalar value = scalar_load(call->precision, m.data, at);

        value.re += 1;
        scalar_store(call->precision, a->data + a->offset, at, value);
    }
}

/* Some libraries write only 32 bits of an index. LAPACK's inputs are left to make_well_posed. */
static void fill_operand(const struct call *call, int operand, const struct array *a)
{
    const struct operand_spec *spec = call_operand(call, operand);
    uint64_t random = operand;

    if (spec->param == P_INFO)
        memset(a->data, -1, (size_t)a->bytes);
    else if (element_is_index(spec->element) || is_lapack(call->op))
        memset(a->data, 0, (size_t)a->bytes);
    else if (a->access == ACCESS_WRITE)
        fill(a, call->precision, call->precision == PREC_H ? HALF_POISON : POISON, 0, &random);
    else if (spec->access == ACCESS_READ && spec->form == FORM_TRIANGULAR)
        fill_triangular(call, operand, a, &random);
    else
        fill(a, call->precision, 0, 1, &random);
}

struct host_call problem_with_arrays(const struct problem *p, void *const arrays[MAX_OPERANDS])
{
    int64_t offsets[MAX_OPERANDS];

    for (int i = 0; i < MAX_OPERANDS; i++)
        offsets[i] = p->arrays[i].offset;
    return host_call_of(&p->call, arrays, offsets);
}

struct host_call problem_inputs(const struct problem *p)
{
    void *arrays[MAX_OPERANDS];

    for (int i = 0; i < MAX_OPERANDS; i++)
        arrays[i] = p->arrays[i].data;
    return problem_with_arrays(p, arrays);
}

static void make_well_posed(const struct problem *problem)
{
    const struct host_call inputs = problem_inputs(problem);

    lapack_fill_inputs(&inputs);
}

/* The items lie side by side. Each gets the call's scalars; if alpha is 0, varying ones instead. */
static blasd_status make_list(struct problem *problem, enum param list, struct error *err)
{
    struct call *call = &problem->call;
    void *values = calloc((size_t)call->batch_count, (size_t)call_list_element(call, list));

    if (!values)
        return error_from_errno(err, "making %s", param_name(list));
    if (param_is(list, KIND_OFFSET_LIST)) {
        const struct footprint f = call_footprint(call, problem_operand(problem, list));

        for (int64_t i = 0; i < call->batch_count; i++)
            ((int64_t *)values)[i] = footprint_item(&f, i);
    }
    for (int64_t i = 0; param_is(list, KIND_SCALAR_LIST) && i < call->batch_count; i++) {
        struct scalar value = list == P_ALPHAS ? call->alpha : call->beta;

        if (list == P_ALPHAS && scalar_is(value, 0))
            value.re = (double)(i % 4) - 1.5;
        scalar_store(precision_widened(call->precision), values, i, value);
    }
    call_edit_list(call, list)->values = values; /* for problem_destroy to free */
    call_load(call, list, values);
    return BLASD_OK;
}

blasd_status problem_create(struct problem *problem, const struct call *call,
                            const int64_t offsets[MAX_OPERANDS], int copies, struct error *err)
{
    const int64_t memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    int64_t total = 0;

    *problem = (struct problem){ .call = *call };
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const struct footprint f = call_footprint(call, i);
        const int64_t offset = offsets[i] * f.element;

        problem->arrays[i] =
            (struct array){ f.access, f.element, offset, offset + footprint_extent(&f), NULL };
        if (call_operand(call, i)->param == P_RESULT)
            problem->arrays[i].bytes = sizeof(struct scalar); /* CLBlast wants room for any type */
        if (call_operand(call, i)->param == P_W)
            problem->arrays[i].bytes = call->n * f.element; /* LAPACK's syevr uses all n */
        total += problem->arrays[i].bytes;
    }
    if (total > memory / copies)
        return FAIL(err, BLASD_OUT_OF_MEMORY,
                    "%d copies of the operands, of %.3g GiB each, do not fit in %.3g GiB of memory",
                    copies, (double)total / GIB, (double)memory / GIB);
    for (int i = 0; i < MAX_OPERANDS; i++) {
        struct array *a = &problem->arrays[i];
        void *data;

        if (!a->access)
            continue;
        if (allocate_ordinary(a->bytes, &data, err)) {
            problem_destroy(problem);
            return err->status;
        }
        a->data = data;
        fill_operand(call, i, a);
    }
    if (is_lapack(call->op))
        make_well_posed(problem);
    for (const enum param *p = routines[call->op].params; *p; p++)
        if (param_is(*p, KINDS_LIST) && make_list(problem, *p, err)) {
            problem_destroy(problem);
            return err->status;
        }
    return BLASD_OK;
}

void problem_destroy(struct problem *problem)
{
    for (int i = 0; i < MAX_OPERANDS; i++)
        free(problem->arrays[i].data);
    for (const enum param *p = routines[problem->call.op].params; *p; p++)
        if (param_is(*p, KINDS_LIST))
            free((void *)call_list(&problem->call, *p)->values);
}

struct problem problem_item(const struct problem *batch, int64_t item)
{
    const struct call *call = &batch->call;
    struct problem one = *batch;

    for (int i = 0; i < MAX_OPERANDS; i++) {
        const struct footprint f = call_footprint(call, i);

        one.arrays[i].offset += footprint_item(&f, item) * f.element;
    }
    if (call->alphas.values)
        one.call.alpha = call_item_scalar(call, P_ALPHAS, item);
    if (call->betas.values)
        one.call.beta = call_item_scalar(call, P_BETAS, item);
    one.call.batch_count = 1;
    return one;
}

bool problem_compounds(const struct problem *problem)
{
    const struct call *call = &problem->call;

    if (call->op == OP_SCAL || call->op == OP_RSCAL)
        return hypot(call->alpha.re, call->alpha.im) != 1;
    return routines[call->op].flags & (COUPLED_OUTPUT | LAPACK) ||
           hypot(call->beta.re, call->beta.im) > 1;
}
