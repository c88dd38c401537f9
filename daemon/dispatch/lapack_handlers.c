#include "daemon/dispatch/handlers.h"

#include "daemon/lapack/auxiliary.h"
#include "daemon/lapack/cholesky.h"
#include "daemon/lapack/eigen.h"
#include "daemon/lapack/least_squares.h"
#include "daemon/lapack/lu.h"
#include "daemon/lapack/qr.h"
#include "daemon/lapack/svd.h"
#include "daemon/lapack/triangular.h"
#include "protocol/routines/spectral.h"

static void handle_getrf(struct plan *plan, const struct operands *p)
{
    getrf(plan, p->a, p->ipiv, p->info);
}

static void handle_getrs(struct plan *plan, const struct operands *p)
{
    if (p->call->trans == BLASD_NO_TRANS)
        getrs(plan, p->a, p->ipiv, p->b);
    else
        getrs_transposed(plan, p->call->trans == BLASD_TRANS ? p->a : view_conjugated(p->a),
                         p->ipiv, p->b);
}

static void handle_gesv(struct plan *plan, const struct operands *p)
{
    getrf(plan, p->a, p->ipiv, p->info);
    plan_stop_if(plan, p->info);
    getrs(plan, p->a, p->ipiv, p->b);
}

static void handle_getri(struct plan *plan, const struct operands *p)
{
    stop_if_singular(plan, p->a, p->info);
    getri(plan, p->a, p->ipiv);
}

static void handle_potrf(struct plan *plan, const struct operands *p)
{
    potrf(plan, p->a, p->info);
}

static void handle_potrs(struct plan *plan, const struct operands *p)
{
    potrs(plan, p->a, p->b);
}

static void handle_posv(struct plan *plan, const struct operands *p)
{
    potrf(plan, p->a, p->info);
    plan_stop_if(plan, p->info);
    potrs(plan, p->a, p->b);
}

static void handle_potri(struct plan *plan, const struct operands *p)
{
    stop_if_singular(plan, p->a, p->info);
    potri(plan, p->a);
}

static void handle_trtrs(struct plan *plan, const struct operands *p)
{
    stop_if_singular(plan, p->a, p->info);
    solve_triangular(plan, p->a, p->b);
}

static void handle_trtri(struct plan *plan, const struct operands *p)
{
    stop_if_singular(plan, p->a, p->info);
    trtri(plan, p->a);
}

static void handle_geqrf(struct plan *plan, const struct operands *p)
{
    geqrf(plan, p->a, p->tau);
}

static void handle_orgqr(struct plan *plan, const struct operands *p)
{
    orgqr(plan, p->a, p->tau);
}

/* The transpose of C Q is conj(Q)' times the transpose of C. */
static void handle_ormqr(struct plan *plan, const struct operands *p)
{
    const struct householder q = { p->a, p->tau };
    const bool adjoint = p->call->trans != BLASD_NO_TRANS;

    if (p->call->side == BLASD_LEFT)
        ormqr(plan, q, adjoint, p->c);
    else
        ormqr(plan, householder_conjugated(q), !adjoint, view_transposed(p->c));
}

static void handle_gels(struct plan *plan, const struct operands *p)
{
    gels(plan, p->a, p->call->trans != BLASD_NO_TRANS, p->b, p->info);
}

/* With vectors, the operand is the whole square. */
static struct view hermitian_a(const struct operands *p)
{
    return view_hermitian(p->call->uplo == BLASD_LOWER ? view_lower(p->a) : view_upper(p->a));
}

static struct view vectors_in_a(const struct operands *p)
{
    return p->call->jobz == BLASD_VECTORS ? p->a : view_block(p->a, 0, 0, 0, 0);
}

static void handle_syevd(struct plan *plan, const struct operands *p)
{
    syevd(plan, hermitian_a(p), p->w, vectors_in_a(p), p->info);
}

static void handle_syevr(struct plan *plan, const struct operands *p)
{
    const struct call *call = p->call;
    const struct selection selection = {
        .skipped = call->range == BLASD_BY_INDEX ? call->il - 1 : 0,
        .by_value = call->range == BLASD_BY_VALUE,
        .least = call->vl.re,
        .most = call->vu.re,
        .found = p->found,
    };

    syevr(plan, hermitian_a(p), selection, p->w, p->z, p->isuppz, p->info);
}

static void handle_sygvd(struct plan *plan, const struct operands *p)
{
    sygvd(plan, (enum eigenproblem)p->call->itype, hermitian_a(p), p->b, p->w, vectors_in_a(p),
          p->info);
}

static void handle_gesdd(struct plan *plan, const struct operands *p)
{
    const int64_t m = p->call->m, n = p->call->n, k = call_dim(p->call, DIM_MIN_MN);
    const bool u_is_in_a = svd_left_job(p->call) == BLASD_OVERWRITE_VECTORS;
    const bool vt_is_in_a = svd_right_job(p->call) == BLASD_OVERWRITE_VECTORS;

    gesdd(plan, p->a, p->s, u_is_in_a ? view_block(p->a, 0, 0, m, k) : p->u,
          vt_is_in_a ? view_block(p->a, 0, 0, k, n) : p->vt, p->info);
}

static void handle_gelsd(struct plan *plan, const struct operands *p)
{
    gelsd(plan, p->a, p->b, p->s, effective_rcond(p->call), p->rank, p->info);
}

/* clang-format off */
handler *const lapack_handlers[OP_COUNT] = {
    [OP_GETRF] = handle_getrf,
    [OP_GETRS] = handle_getrs,
    [OP_GESV] = handle_gesv,
    [OP_GETRI] = handle_getri,
    [OP_POTRF] = handle_potrf,
    [OP_POTRS] = handle_potrs,
    [OP_POSV] = handle_posv,
    [OP_POTRI] = handle_potri,
    [OP_TRTRS] = handle_trtrs,
    [OP_TRTRI] = handle_trtri,
    [OP_GEQRF] = handle_geqrf,
    [OP_ORGQR] = handle_orgqr,
    [OP_ORMQR] = handle_ormqr,
    [OP_GELS] = handle_gels,
    [OP_SYEVD] = handle_syevd,
    [OP_SYEV] = handle_syevd,
    [OP_SYEVR] = handle_syevr,
    [OP_SYGVD] = handle_sygvd,
    [OP_SYGV] = handle_sygvd,
    [OP_GESDD] = handle_gesdd,
    [OP_GESVD] = handle_gesdd,
    [OP_GELSD] = handle_gelsd,
};
/* clang-format on */
