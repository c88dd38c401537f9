/* Handlers turn a call into launches. Each serves the routines that differ only in their views. */
#ifndef DAEMON_BLAS_HANDLERS_H
#define DAEMON_BLAS_HANDLERS_H

#include "daemon/blas/plan.h"

/* A checked call that is not a no-op, with a view of each operand that its routine takes. */
struct problem {
    const struct call *call;
    struct view a, b, c, x, y, z, result;
};

/*
 * For level 2 and the rank-k updates: whether the reference BLAS adds up multiples of A's columns,
 * rather than forming dot products. Only then does it leave an empty sum alone, and only then does
 * its trmv pass over the zeros of x.
 */
static inline bool reference_goes_by_columns(const struct call *call)
{
    return call_transposes(call, OPERAND_A) != (call->layout == BLASD_COL_MAJOR);
}

typedef void handler(struct plan *plan, const struct problem *p);

/* Level 1 */
handler plan_map;    /* swap, scal, rscal, copy, axpy, axpby, rot, rotm, had; a batch of axpy */
handler plan_reduce; /* the dots, nrm2, the sums and searches; also on empty vectors */

/* Level 2 */
handler plan_matvec;            /* gemv, gbmv, symv, hemv and their banded and packed kin */
handler plan_triangular_matvec; /* trmv, tbmv, tpmv */
handler plan_triangular_solve;  /* trsv, tbsv, tpsv */
handler plan_rank_update;       /* ger, syr, her, syr2, her2 and their kin */
handler plan_omatcopy;
handler plan_im2col;
handler plan_col2im;

/* Level 3 */
handler plan_gemm;   /* gemm, gemmt; a batch of gemm */
handler plan_symm;   /* symm, hemm */
handler plan_rank_k; /* syrk, herk, syr2k, her2k */
handler plan_trmm;
handler plan_trsm;
handler plan_convgemm;

#endif
