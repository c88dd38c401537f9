#include "daemon/dispatch/handlers.h"

#include "daemon/lapack/auxiliary.h"
#include "daemon/lapack/cholesky.h"
#include "daemon/lapack/least_squares.h"
#include "daemon/lapack/lu.h"
#include "daemon/lapack/qr.h"
#include "daemon/lapack/triangular.h"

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
};
/* clang-format on */
