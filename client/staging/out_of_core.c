/* A product that does not fit the device's memory, or the user's share of it, is done in pieces. */
#include "client/staging/execute.h"

struct execution {
    struct blasd *b;
    int64_t too_much; /* staging this many bytes is not worth trying */
    struct error *err;
};

static blasd_status execute_or_split(struct execution *execution, const struct task *task,
                                     int64_t *finished);

/* The largest dimension. A tie goes to `columns`, so that each half has whole columns. */
static enum dim dim_to_halve(const struct call *call, enum dim columns)
{
    const enum dim other = columns == DIM_M ? DIM_N : DIM_M;
    const enum dim longer = call_dim(call, other) > call_dim(call, columns) ? other : columns;

    if (call->precision == PREC_H && call_dim(call, longer) > 1)
        return longer; /* cutting k would round the partial sums to half precision */
    return call->k > call_dim(call, longer) ? DIM_K : longer;
}

static blasd_status execute_half(struct execution *execution, const struct task *whole,
                                 enum dim dim, bool second, int64_t *finished)
{
    const int64_t size = call_dim(whole->call, dim), start = second ? size / 2 : 0;
    struct call call = *whole->call;
    void *operands[MAX_OPERANDS] = { 0 };
    blasd_status status;
    struct task task;

    call_set_integer(&call, dim_specs[dim].size, second ? size - start : size / 2);
    if (second && dim == DIM_K)
        call.beta = (struct scalar){ 1, 0 };
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const struct operand_spec *spec = call_operand(&call, i);

        if (whole->operands[i].array.shape.access != ACCESS_NONE)
            operands[i] = whole->operands[i].array.base +
                          call_element_offset(&call, i, spec->rows == dim ? start : 0,
                                              spec->cols == dim ? start : 0);
    }
    if (finished)
        *finished = 0;
    status = task_prepare(&task, execution->b, &call, operands, execution->err);
    task.inspector = whole->inspector;
    if (!status)
        status = execute_or_split(execution, &task, finished);
    if (finished)
        *finished += start;
    return status;
}

static blasd_status execute_halves(struct execution *execution, const struct task *task,
                                   int64_t *finished)
{
    const enum dim columns = task->call->layout == BLASD_ROW_MAJOR ? DIM_M : DIM_N;
    const enum dim dim = dim_to_halve(task->call, columns);
    const struct array *c = &task->operands[routine_sole_output(&routines[task->call->op])].array;
    blasd_status status = BLASD_OK;
    char *before = NULL;

    /* If both halves write the same columns, a failure in the second must undo the first. */
    if (finished && dim != columns && c->shape.access == ACCESS_UPDATE) {
        before = malloc((size_t)block_bytes(c, array_whole(c)));
        if (!before)
            return error_from_errno(execution->err, "keeping a copy of c");
        array_gather(c, array_whole(c), before);
    }
    for (int half = 0; half < 2 && !status; half++)
        status = execute_half(execution, task, dim, half, dim == columns ? finished : NULL);
    if (status && before)
        array_scatter(c, array_whole(c), before);
    free(before);
    return status;
}

static blasd_status execute_or_split(struct execution *execution, const struct task *task,
                                     int64_t *finished)
{
    const bool divisible = routines[task->call->op].flags & SPLITS_ANY_LOOP && !task->small;

    if (!divisible || task->staged_bytes < execution->too_much) {
        bool untouched = false;
        const blasd_status status =
            task_attempt(task, execution->b, finished, &untouched, execution->err);

        if (!divisible || !untouched || (status != BLASD_LIMIT && status != BLASD_OUT_OF_MEMORY))
            return status;
        execution->too_much = task->staged_bytes - task->staged_bytes / 8;
    }
    return execute_halves(execution, task, finished);
}

blasd_status task_execute(const struct task *task, struct blasd *b, int64_t *finished,
                          struct error *err)
{
    struct execution execution = { b, INT64_MAX, err };

    if (finished)
        *finished = 0;
    return execute_or_split(&execution, task, finished);
}
