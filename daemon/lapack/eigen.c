#include "daemon/lapack/eigen.h"

#include "daemon/blas/pack.h"
#include "daemon/blas/scalars.h"
#include "daemon/blas/triangular.h"
#include "daemon/lapack/cholesky.h"
#include "daemon/lapack/divide_conquer.h"
#include "daemon/lapack/triangular.h"
#include "daemon/lapack/two_sided.h"

static const struct view NO_PARTNERS;

static struct selection all_values(struct plan *plan)
{
    return (struct selection){ .found = plan_workspace_integers(plan, 1) };
}

/* For a C from pack(), which it destroys. The vectors' signs are left as they come. */
static void solve(struct plan *plan, struct view c, struct selection selection, struct view w,
                  struct view z, struct view info)
{
    const struct normalisation of_c = normalise(plan, c, info);
    const struct condensed_form t = tridiagonalise(plan, c);
    const struct real_spectrum spectrum = solve_tridiagonal(plan, t.d, t.e, z.shape.cols > 0);
    const struct view order = sort_values(plan, spectrum.values, of_c, selection, w);

    if (z.shape.cols > 0)
        form_vectors(plan, t.q, spectrum.right, order, z);
}

void syevr(struct plan *plan, struct view a, struct selection selection, struct view w,
           struct view z, struct view supports, struct view info)
{
    const int64_t mark = plan->workspace_used;

    if (a.shape.rows == 0) {
        clear_info(plan, selection.found);
        clear_info(plan, info);
        return;
    }
    solve(plan, pack(plan, a), selection, w, z, info);
    plan->workspace_used = mark;
    apply_sign_rule(plan, z, NO_PARTNERS);
    launch_auxiliary(plan, "set_supports", supports);
    pass_int(plan, (int)a.shape.rows);
}

void syevd(struct plan *plan, struct view a, struct view w, struct view z, struct view info)
{
    const int64_t mark = plan->workspace_used;

    syevr(plan, a, all_values(plan), w, z, plan_workspace_integers(plan, 0), info);
    plan->workspace_used = mark;
}

/* With B = L L', the problem is that of C = inverse(L) A inverse(L'), or of C = L' A L. */
static struct view standard_form(struct plan *plan, enum eigenproblem problem, struct view a,
                                 struct view l)
{
    const struct view c = pack(plan, a);

    if (problem == A_X_EQUALS_W_B_X) {
        solve_triangular(plan, l, c);
        solve_from_right(plan, ONE, view_adjoint(l), c);
    } else {
        trmm(plan, ONE, view_adjoint(l), c);
        trmm(plan, ONE, view_transposed(l), view_transposed(c));
    }
    return c;
}

void sygvd(struct plan *plan, enum eigenproblem problem, struct view a, struct view b,
           struct view w, struct view z, struct view info)
{
    const struct view l = lower_factor(b);
    const int64_t mark = plan->workspace_used;

    potrf(plan, b, info);
    if (a.shape.rows == 0)
        return;
    stop_if_failed(plan, info, a.shape.rows);

    const struct view c = standard_form(plan, problem, a, l);

    solve(plan, c, all_values(plan), w, z, info);
    plan->workspace_used = mark;
    if (z.shape.cols == 0)
        return;
    if (problem == B_A_X_EQUALS_W_X)
        trmm(plan, ONE, l, z);
    else
        solve_triangular(plan, view_adjoint(l), z);
    apply_sign_rule(plan, z, NO_PARTNERS);
}
