/* Level 3: products of suitable views. The triangular routines are in triangular.c. */
#include <math.h>

#include "daemon/blas/handlers.h"
#include "daemon/blas/mend.h"
#include "daemon/blas/multiply.h"
#include "daemon/blas/pack.h"
#include "protocol/util.h"

static const struct scalar zero = { 0, 0 }, one = { 1, 0 };

static bool is_finite(struct scalar s)
{
    return isfinite(s.re) && isfinite(s.im);
}

/* The reference multiplies even an empty dot product by alpha, which may make a NaN of it. */
static struct scalar effective_beta(const struct call *call, bool by_dots)
{
    if (call->k == 0 && !is_finite(call->alpha) && by_dots)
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

/* A B' + B A' = [A B] [B A]', which is one product, and so rounds C only once. */
static void plan_rank_2k_at_once(struct plan *plan, const struct problem *p)
{
    const int64_t n = p->call->n, k = p->call->k;
    const struct view aba = plan_scratch(plan, n, 3 * k);

    for (int i = 0; i < 3; i++)
        copy_scaled(plan, one, i == 1 ? p->b : p->a, view_block(aba, 0, i * k, n, k));
    multiply(plan, p->call->alpha, view_block(aba, 0, 0, n, 2 * k),
             view_transposed(view_block(aba, 0, k, n, 2 * k)), p->call->beta, p->c);
}

/* A rank-k update is a sum of one or two of these: alpha A B'. */
struct term {
    struct scalar alpha;
    struct view a, b;
};

static void add_terms(struct plan *plan, const struct term *terms, int count, struct scalar beta,
                      struct view c)
{
    for (int t = 0; t < count; t++)
        multiply(plan, terms[t].alpha, terms[t].a, view_transposed(terms[t].b), t == 0 ? beta : one,
                 c);
}

/*
 * If the old C does not count, the diagonal shows afterwards which rows need mending. If it does,
 * the products must be kept from spoiling it, which takes a look at the inputs beforehand.
 */
static void add_terms_skipping_zeros(struct plan *plan, const struct term *terms, int count,
                                     struct scalar beta, struct view c)
{
    if (!is_finite(terms->alpha)) {
        c.shape.gate = new_gate(plan, true);
        multiply(plan, zero, terms->a, view_transposed(terms->b), beta, c);
    } else {
        if (!scalar_is(beta, 0))
            c.shape.gate = new_gate(plan, false);
        for (int t = 0; t < count && c.shape.gate; t++)
            show_to_gate(plan, c.shape.gate, terms[t].a);
        add_terms(plan, terms, count, beta, c);
    }
    for (int t = 0; t < count; t++)
        mend_rank_k(plan, t == 0, terms[t].alpha, terms[t].a, terms[t].b, c);
}

void plan_rank_k(struct plan *plan, const struct problem *p)
{
    const struct call *call = p->call;
    const struct scalar alpha = call->alpha;
    const bool hermitian = p->c.shape.mirror == MIRROR_HERMITIAN;
    const bool two_sided = call->op == OP_SYR2K || call->op == OP_HER2K;
    const bool by_dots = !reference_goes_by_columns(call);
    const struct view b = two_sided ? p->b : p->a;
    struct view c = p->c;
    struct term terms[] = {
        { alpha, p->a, hermitian ? view_conjugated(b) : b },
        { { alpha.re, hermitian ? -alpha.im : alpha.im },
          b,
          hermitian ? view_conjugated(p->a) : p->a },
    };

    /* Which factor's zeros are passed over goes by how C lies in memory. */
    if (call->layout == BLASD_ROW_MAJOR) {
        c = view_transposed(c);
        for (struct term *t = terms; t < terms + COUNT(terms); t++)
            *t = (struct term){ t->alpha, t->b, t->a };
    }
    if (call->k == 0 || scalar_is(alpha, 0))
        add_terms(plan, terms, 1, effective_beta(call, by_dots), c);
    else if (plan->precision == PREC_H && two_sided)
        plan_rank_2k_at_once(plan, p);
    else if (plan->precision == PREC_H || by_dots)
        add_terms(plan, terms, 1 + two_sided, call->beta, c);
    else
        add_terms_skipping_zeros(plan, terms, 1 + two_sided, call->beta, c);
}
