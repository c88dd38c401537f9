/* Binds the routine table's rows to their handlers. */
#include "daemon/blas/batch.h"
#include "daemon/blas/handlers.h"

/* clang-format off */
static handler *const handlers[OP_COUNT] = {
    [OP_SWAP] = plan_map,
    [OP_SCAL] = plan_map,
    [OP_RSCAL] = plan_map,
    [OP_COPY] = plan_map,
    [OP_AXPY] = plan_map,
    [OP_AXPBY] = plan_map,
    [OP_ROT] = plan_map,
    [OP_ROTM] = plan_map,
    [OP_DOT] = plan_reduce,
    [OP_DOTU] = plan_reduce,
    [OP_DOTC] = plan_reduce,
    [OP_SDSDOT] = plan_reduce,
    [OP_DSDOT] = plan_reduce,
    [OP_NRM2] = plan_reduce,
    [OP_ASUM] = plan_reduce,
    [OP_IAMAX] = plan_reduce,
    [OP_IAMIN] = plan_reduce,
    [OP_IMAX] = plan_reduce,
    [OP_IMIN] = plan_reduce,
    [OP_SUM] = plan_reduce,
    [OP_HAD] = plan_map,
    [OP_AXPY_BATCHED] = plan_map,

    [OP_GEMV] = plan_matvec,
    [OP_GBMV] = plan_matvec,
    [OP_SYMV] = plan_matvec,
    [OP_SBMV] = plan_matvec,
    [OP_SPMV] = plan_matvec,
    [OP_HEMV] = plan_matvec,
    [OP_HBMV] = plan_matvec,
    [OP_HPMV] = plan_matvec,
    [OP_TRMV] = plan_triangular_matvec,
    [OP_TBMV] = plan_triangular_matvec,
    [OP_TPMV] = plan_triangular_matvec,
    [OP_TRSV] = plan_triangular_solve,
    [OP_TBSV] = plan_triangular_solve,
    [OP_TPSV] = plan_triangular_solve,
    [OP_GER] = plan_rank_update,
    [OP_GERU] = plan_rank_update,
    [OP_GERC] = plan_rank_update,
    [OP_SYR] = plan_rank_update,
    [OP_SPR] = plan_rank_update,
    [OP_SYR2] = plan_rank_update,
    [OP_SPR2] = plan_rank_update,
    [OP_HER] = plan_rank_update,
    [OP_HPR] = plan_rank_update,
    [OP_HER2] = plan_rank_update,
    [OP_HPR2] = plan_rank_update,
    [OP_OMATCOPY] = plan_omatcopy,
    [OP_IM2COL] = plan_im2col,
    [OP_COL2IM] = plan_col2im,

    [OP_GEMM] = plan_gemm,
    [OP_GEMMT] = plan_gemm,
    [OP_SYMM] = plan_symm,
    [OP_HEMM] = plan_symm,
    [OP_SYRK] = plan_rank_k,
    [OP_HERK] = plan_rank_k,
    [OP_SYR2K] = plan_rank_k,
    [OP_HER2K] = plan_rank_k,
    [OP_TRMM] = plan_trmm,
    [OP_TRSM] = plan_trsm,
    [OP_GEMM_BATCHED] = plan_gemm,
    [OP_GEMM_STRIDED_BATCHED] = plan_gemm,
    [OP_CONVGEMM] = plan_convgemm,
};
/* clang-format on */

static struct problem problem_of(const struct call *call, const int64_t offsets[OPERAND_COUNT])
{
    struct problem p = { .call = call };
    struct view *const views[OPERAND_COUNT] = { &p.a, &p.b, &p.c, &p.x, &p.y, &p.z, &p.result };

    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        if (!routines[call->op].operands[i].access)
            continue;
        *views[i] = view_of_operand(call, i, offsets[i] / call_footprint(call, i).element);
        if (routines[call->op].flags & BATCHED)
            *views[i] = view_of_batch(*views[i], call, i);
    }
    return p;
}

blasd_status plan_call(struct plan *plan, const struct call *call,
                       const int64_t offsets[OPERAND_COUNT], const struct device_info *device,
                       const struct params *params, struct error *err)
{
    char what[128];

    *plan = (struct plan){ .device = device, .params = params, .precision = call->precision };
    if (!call_is_noop(call)) {
        const struct problem problem = problem_of(call, offsets);

        if (routines[call->op].flags & LISTED)
            plan_scratch_bytes(plan, table_bytes(call));
        handlers[call->op](plan, &problem);
    }
    for (int i = 0; i < plan->recipe_count; i++)
        if (precision_is_double(plan->recipes[i].precision) && !device->has_double)
            plan->status = BLASD_UNSUPPORTED;
    if (!plan->status)
        return BLASD_OK;

    call_describe(call, what, sizeof what);
    if (plan->status == BLASD_UNSUPPORTED)
        error_set(err, plan->status, "%s: %s has no double precision", what, device->name);
    else if (plan->status == BLASD_LIMIT)
        error_set(err, plan->status, "%s needs more than %d launches, or too much scratch space",
                  what, MAX_PLAN_LAUNCHES);
    else
        error_set(err, plan->status, "planning %s: %s", what, status_text(plan->status));
    plan_release(plan);
    return err->status;
}
