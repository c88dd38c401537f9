/* A product that does not fit the device's memory, or the user's share of it, is done in pieces. */
#include "client/perform.h"

struct effort {
    struct blasd *b;
    int64_t too_much; /* staging this many bytes is not worth trying */
    struct error *err;
};

static blasd_status perform(struct effort *effort, const struct task *task, int64_t *finished);

/* The largest size; of equals, the one that leaves whole runs of the result. */
static enum dim dim_to_halve(const struct call *call, enum dim runs)
{
    const enum dim other = runs == DIM_M ? DIM_N : DIM_M;
    const enum dim longer = call_dim(call, other) > call_dim(call, runs) ? other : runs;

    if (call->precision == PREC_H && call_dim(call, longer) > 1)
        return longer; /* cutting k would round the sums to halves on their way */
    return call->k > call_dim(call, longer) ? DIM_K : longer;
}

static blasd_status perform_half(struct effort *effort, const struct task *whole, enum dim dim,
                                 bool second, int64_t *finished)
{
    const int64_t size = call_dim(whole->call, dim), start = second ? size / 2 : 0;
    struct call call = *whole->call;
    void *operands[OPERAND_COUNT] = { 0 };
    blasd_status status;
    struct task task;

    call.integer[dim == DIM_M ? P_M : dim == DIM_N ? P_N : P_K] = second ? size - start : size / 2;
    if (second && dim == DIM_K)
        call.beta = (struct scalar){ 1, 0 };
    for (enum operand i = OPERAND_A; i <= OPERAND_C; i++) {
        const struct operand_spec *spec = &routines[call.op].operands[i];

        if (whole->items[i].array.shape.access != ACCESS_NONE)
            operands[i] = whole->items[i].array.base +
                          call_element_offset(&call, i, spec->rows == dim ? start : 0,
                                              spec->cols == dim ? start : 0);
    }
    if (finished)
        *finished = 0;
    status = task_prepare(&task, effort->b, &call, operands, effort->err);
    task.finite_only = whole->finite_only;
    if (!status)
        status = perform(effort, &task, finished);
    if (finished)
        *finished += start;
    return status;
}

static blasd_status perform_halves(struct effort *effort, const struct task *task,
                                   int64_t *finished)
{
    const enum dim runs = task->call->layout == BLASD_ROW_MAJOR ? DIM_M : DIM_N;
    const enum dim dim = dim_to_halve(task->call, runs);
    const struct array *c = &task->items[OPERAND_C].array;
    blasd_status status = BLASD_OK;
    char *before = NULL;

    /* Halves that share their runs cannot be finished apart, so a failure must undo both. */
    if (finished && dim != runs && c->shape.access == ACCESS_UPDATE) {
        before = malloc((size_t)block_bytes(c, array_whole(c)));
        if (!before)
            return error_from_errno(effort->err, "keeping a copy of c");
        array_gather(c, array_whole(c), before);
    }
    for (int half = 0; half < 2 && !status; half++)
        status = perform_half(effort, task, dim, half, dim == runs ? finished : NULL);
    if (status && before)
        array_scatter(c, array_whole(c), before);
    free(before);
    return status;
}

static blasd_status perform(struct effort *effort, const struct task *task, int64_t *finished)
{
    const bool divisible = task->call->op == OP_GEMM && !task->small;

    if (!divisible || task->staged_bytes < effort->too_much) {
        bool untouched = false;
        const blasd_status status =
            task_attempt(task, effort->b, finished, &untouched, effort->err);

        if (!divisible || !untouched || (status != BLASD_LIMIT && status != BLASD_OUT_OF_MEMORY))
            return status;
        effort->too_much = task->staged_bytes - task->staged_bytes / 8;
    }
    return perform_halves(effort, task, finished);
}

blasd_status task_perform(const struct task *task, struct blasd *b, int64_t *finished,
                          struct error *err)
{
    struct effort effort = { b, INT64_MAX, err };

    if (finished)
        *finished = 0;
    return perform(&effort, task, finished);
}
