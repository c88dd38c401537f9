#include "daemon/lapack/svd.h"

#include "daemon/blas/gemm.h"
#include "daemon/blas/pack.h"
#include "daemon/blas/scalars.h"
#include "daemon/lapack/divide_conquer.h"
#include "daemon/lapack/spectrum.h"
#include "daemon/lapack/two_sided.h"
#include "protocol/util/util.h"

/* A normalised matrix as Q R, in the workspace. If it is square, Q has no reflectors. */
struct tall_matrix {
    struct normalisation normalisation;
    struct householder q;
    struct view r; /* square, with any zeros written out */
};

static struct tall_matrix factor_tall(struct plan *plan, struct view a, struct view info)
{
    const int64_t m = a.shape.rows, n = a.shape.cols;
    const struct view copy = pack(plan, a);
    struct tall_matrix t = { normalise(plan, copy, info), .r = copy };

    if (m > n) {
        t.q = (struct householder){ copy, plan_workspace(plan, n, 1) };
        geqrf(plan, copy, t.q.tau);
        t.r = pack(plan, view_upper(view_first_rows(copy, n)));
    }
    return t;
}

/* Returns two columns of integers: whether each row of a square A is all zeros, and each column. */
static struct view find_zero_lines(struct plan *plan, struct view a)
{
    const struct view is_zero = plan_workspace_items(
        plan, element_precision(ELEMENT_INDEX32, plan->precision), a.shape.rows, 2, 1);

    launch_group_per_row(plan, "find_zero_lines", a);
    pass_view(plan, is_zero);
    return is_zero;
}

/* The singular values of the normalised matrix, and the order that sorts them. */
struct singular_values {
    struct view values, order;
};

/* R = U diag(s) transpose(W), which destroys R. If U is larger than R, the rest is the identity's.
 */
static struct singular_values decompose_r(struct plan *plan, const struct tall_matrix *t,
                                          struct view s, struct view u, struct view w)
{
    const struct view is_zero = find_zero_lines(plan, t->r);
    const struct condensed_form b = bidiagonalise(plan, t->r);
    const struct real_spectrum spectrum =
        solve_bidiagonal(plan, b.d, b.e, u.shape.cols > 0, w.shape.cols > 0);
    const struct selection all = { .descends = true, .found = plan_workspace_integers(plan, 1) };
    const struct view order = sort_values(plan, spectrum.values, t->normalisation, all, s);

    /* Rounding errors in the place of exact zeros could raise gelsd's rank. */
    launch_one_group(plan, "clear_last_values", spectrum.values);
    pass_view(plan, is_zero);
    pass_view(plan, order);
    pass_view(plan, s);

    if (u.shape.cols > 0)
        form_vectors(plan, b.q, spectrum.left, order, u);
    if (w.shape.cols > 0)
        form_vectors(plan, householder_conjugated(b.p), spectrum.right, order, w);
    return (struct singular_values){ spectrum.values, order };
}

/* A = U diag(s) transpose(W), for an A that is not wide. */
static void decompose_tall(struct plan *plan, struct view a, struct view s, struct view u,
                           struct view w, struct view info)
{
    const int64_t mark = plan->workspace_used;
    const struct tall_matrix t = factor_tall(plan, a, info);
    const int64_t after_qr = plan->workspace_used;

    decompose_r(plan, &t, s, u, w);
    plan->workspace_used = after_qr;
    if (u.shape.cols > 0)
        ormqr(plan, t.q, false, u);
    plan->workspace_used = mark;
}

void gesdd(struct plan *plan, struct view a, struct view s, struct view u, struct view vt,
           struct view info)
{
    const struct view w = view_transposed(vt);
    const int64_t pairs = min64(u.shape.cols, w.shape.cols);

    if (min64(a.shape.rows, a.shape.cols) == 0) {
        clear_info(plan, info);
        return;
    }
    if (a.shape.rows >= a.shape.cols)
        decompose_tall(plan, a, s, u, w, info);
    else
        decompose_tall(plan, view_transposed(a), s, w, u, info);
    apply_sign_rule(plan, w, u);
    apply_sign_rule(plan, view_block(u, 0, pairs, u.shape.rows, u.shape.cols - pairs),
                    (struct view){ 0 });
}

static void find_rank(struct plan *plan, struct singular_values s, double rcond, struct view rank)
{
    launch_one_group(plan, "find_rank", s.values);
    pass_view(plan, s.order);
    pass_real(plan, rcond);
    pass_view(plan, rank);
}

/* B = V pseudo-inverse(diag(s)) U' B */
static void apply_pseudo_inverse(struct plan *plan, struct view u, struct singular_values s,
                                 struct view v, struct view exponent, struct view rank,
                                 struct view b)
{
    const struct view c = plan_workspace(plan, b.shape.rows, b.shape.cols);

    gemm(plan, ONE, view_adjoint(u), b, ZERO, c);
    launch_auxiliary(plan, "divide_by_values", c);
    pass_view(plan, s.values);
    pass_view(plan, s.order);
    pass_view(plan, exponent);
    pass_view(plan, rank);
    gemm(plan, ONE, v, c, ZERO, b);
}

/* A tall A is Q U S V', and a wide one is the adjoint of that. */
static void solve(struct plan *plan, struct view a, struct view b, struct view s, double rcond,
                  struct view rank, struct view info)
{
    const bool is_wide = a.shape.rows < a.shape.cols;
    const int64_t k = s.shape.rows, vectors = b.shape.cols > 0 ? k : 0;
    const struct tall_matrix t = factor_tall(plan, is_wide ? view_adjoint(a) : a, info);
    const struct view u = plan_workspace(plan, k, vectors), w = plan_workspace(plan, k, vectors);
    const struct singular_values values = decompose_r(plan, &t, s, u, w);
    const struct view v = view_conjugated(w), given = view_first_rows(b, a.shape.rows);

    find_rank(plan, values, rcond, rank);
    if (b.shape.cols == 0)
        return;

    const struct scaling of_b = choose_scaling(plan, given);

    apply_scaling(plan, of_b, given);
    if (is_wide)
        clear(plan, view_block(b, k, 0, b.shape.rows - k, b.shape.cols));
    else
        ormqr(plan, t.q, true, b);
    apply_pseudo_inverse(plan, is_wide ? v : u, values, is_wide ? u : v, t.normalisation.exponent,
                         rank, view_first_rows(b, k));
    if (is_wide)
        ormqr(plan, t.q, false, b);
    undo_scaling(plan, of_b, b);
    clear_if(plan, t.normalisation.is_zero, b);
}

void gelsd(struct plan *plan, struct view a, struct view b, struct view s, double rcond,
           struct view rank, struct view info)
{
    const int64_t mark = plan->workspace_used;

    if (min64(a.shape.rows, a.shape.cols) == 0) {
        clear_info(plan, rank);
        clear_info(plan, info);
        return;
    }
    solve(plan, a, b, s, rcond, rank, info);
    plan->workspace_used = mark;
}
