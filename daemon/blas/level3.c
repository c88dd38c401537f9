/* Level 3: products of suitable views. The triangular routines are in triangular.c. */
#include <math.h>

#include "daemon/blas/handlers.h"
#include "daemon/blas/multiply.h"
#include "daemon/blas/pack.h"

/* The reference multiplies even an empty dot product by alpha, which may make a NaN of it. */
static struct scalar effective_beta(const struct call *call, bool by_dots)
{
    if (call->k == 0 && by_dots && !(isfinite(call->alpha.re) && isfinite(call->alpha.im)))
        return (struct scalar){ NAN, NAN };
    return call->beta;
}

void plan_gemm(struct plan *plan, const struct problem *p)
{
    const struct call *call = p->call;
    const enum operand first = call->layout == BLASD_COL_MAJOR ? OPERAND_A : OPERAND_B;

    multiply(plan, call->alpha, p->a, p->b, effective_beta(call, call_transposes(call, first)),
             p->c);
}

void plan_symm(struct plan *plan, const struct problem *p)
{
    const struct call *call = p->call;

    if (call->side == BLASD_LEFT)
        multiply(plan, call->alpha, p->a, p->b, call->beta, p->c);
    else
        multiply(plan, call->alpha, p->b, p->a, call->beta, p->c);
}

static struct view adjoint(struct view v, bool hermitian)
{
    return view_transposed(hermitian ? view_conjugated(v) : v);
}

/* A B' + B A' = [A B] [B A]', which is one product, and so rounds C only once. */
static void plan_rank_2k_at_once(struct plan *plan, const struct problem *p)
{
    const int64_t n = p->call->n, k = p->call->k;
    const struct view aba = plan_scratch(plan, n, 3 * k);

    for (int i = 0; i < 3; i++)
        copy_scaled(plan, (struct scalar){ 1, 0 }, i == 1 ? p->b : p->a,
                    view_block(aba, 0, i * k, n, k));
    multiply(plan, p->call->alpha, view_block(aba, 0, 0, n, 2 * k),
             view_transposed(view_block(aba, 0, k, n, 2 * k)), p->call->beta, p->c);
}

void plan_rank_k(struct plan *plan, const struct problem *p)
{
    const struct call *call = p->call;
    const bool hermitian = p->c.shape.mirror == MIRROR_HERMITIAN;
    const bool two_sided = call->op == OP_SYR2K || call->op == OP_HER2K;
    const bool has_second_term = two_sided && call->k > 0 && !scalar_is(call->alpha, 0);
    const struct view b = two_sided ? p->b : p->a;
    const struct scalar beta = effective_beta(call, !reference_goes_by_columns(call));

    if (has_second_term && plan->precision == PREC_H) {
        plan_rank_2k_at_once(plan, p);
        return;
    }
    multiply(plan, call->alpha, p->a, adjoint(b, hermitian), beta, p->c);
    if (has_second_term) {
        const struct scalar alpha = { call->alpha.re,
                                      hermitian ? -call->alpha.im : call->alpha.im };

        multiply(plan, alpha, b, adjoint(p->a, hermitian), (struct scalar){ 1, 0 }, p->c);
    }
}
