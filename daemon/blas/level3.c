#include "daemon/blas/level3.h"

#include "daemon/blas/gemm.h"
#include "daemon/blas/pack.h"
#include "daemon/blas/scalars.h"

static bool is_hermitian(struct view c)
{
    return c.shape.mirror == MIRROR_HERMITIAN;
}

static struct view adjoint(struct view v, bool hermitian)
{
    return hermitian ? view_adjoint(v) : view_transposed(v);
}

void syrk(struct plan *plan, struct scalar alpha, struct view a, struct scalar beta, struct view c)
{
    gemm(plan, alpha, a, adjoint(a, is_hermitian(c)), beta, c);
}

/* A B' + B A' = [A B] [B A]', which is one product, and so rounds C only once. */
static void syr2k_as_one_product(struct plan *plan, struct scalar alpha, struct view a,
                                 struct view b, struct scalar beta, struct view c)
{
    const int64_t n = a.shape.rows, k = a.shape.cols, mark = plan->workspace_used;
    const struct view aba = plan_workspace(plan, n, 3 * k);

    for (int i = 0; i < 3; i++)
        copy_scaled(plan, ONE, i == 1 ? b : a, view_block(aba, 0, i * k, n, k));
    gemm(plan, alpha, view_block(aba, 0, 0, n, 2 * k),
         view_transposed(view_block(aba, 0, k, n, 2 * k)), beta, c);
    plan->workspace_used = mark;
}

void syr2k(struct plan *plan, struct scalar alpha, struct view a, struct view b, struct scalar beta,
           struct view c)
{
    const bool hermitian = is_hermitian(c), has_terms = a.shape.cols > 0 && !scalar_is(alpha, 0);

    if (has_terms && plan->precision == PREC_H) {
        syr2k_as_one_product(plan, alpha, a, b, beta, c);
        return;
    }
    gemm(plan, alpha, a, adjoint(b, hermitian), beta, c);
    if (has_terms)
        gemm(plan, (struct scalar){ alpha.re, hermitian ? -alpha.im : alpha.im }, b,
             adjoint(a, hermitian), ONE, c);
}
