#include "daemon/lapack/least_squares.h"

#include "daemon/blas/pack.h"
#include "daemon/lapack/auxiliary.h"
#include "daemon/lapack/qr.h"
#include "daemon/lapack/triangular.h"
#include "protocol/util/util.h"

static struct view r_of(struct householder q)
{
    return view_upper(view_first_rows(q.reflectors, q.tau.shape.rows));
}

/* X = inverse(R) Q' B, above the residuals. */
static void solve_overdetermined(struct plan *plan, struct householder q, struct view b)
{
    ormqr(plan, q, true, b);
    solve_triangular(plan, r_of(q), view_first_rows(b, q.tau.shape.rows));
}

/* X = Q [inverse(R') B; 0], which solves (Q R)' X = B. */
static void solve_underdetermined(struct plan *plan, struct householder q, struct view b)
{
    const int64_t n = q.tau.shape.rows;

    solve_triangular(plan, view_adjoint(r_of(q)), view_first_rows(b, n));
    if (b.shape.rows > n)
        clear(plan, view_block(b, n, 0, b.shape.rows - n, b.shape.cols));
    ormqr(plan, q, false, b);
}

/* The QR factors of a wide A's transpose are stored just as A's LQ factors are. */
static void solve(struct plan *plan, struct view a, bool adjoint, struct view b, struct view info)
{
    const bool wide = a.shape.rows < a.shape.cols;
    const struct view tall = wide ? view_transposed(a) : a;
    const struct view given = view_first_rows(b, adjoint ? a.shape.cols : a.shape.rows);
    const struct view x = view_first_rows(b, adjoint ? a.shape.rows : a.shape.cols);
    const struct householder q = { tall, plan_workspace(plan, tall.shape.cols, 1) };
    const struct scaling of_a = choose_scaling(plan, a), of_b = choose_scaling(plan, given);

    /* A matrix of zeros has the solution 0, and does not count as singular. */
    clear_if(plan, of_a.is_zero, b);
    plan_stop_if(plan, of_a.is_zero);

    apply_scaling(plan, of_a, a);
    geqrf(plan, tall, q.tau);
    stop_if_singular(plan, r_of(q), info);

    apply_scaling(plan, of_b, given);
    (wide == adjoint ? solve_overdetermined
                     : solve_underdetermined)(plan, wide ? householder_conjugated(q) : q, b);
    apply_scaling(plan, of_a, x);
    undo_scaling(plan, of_b, x);
}

void gels(struct plan *plan, struct view a, bool adjoint, struct view b, struct view info)
{
    const int64_t mark = plan->workspace_used;

    clear_info(plan, info);
    if (b.shape.rows == 0 || b.shape.cols == 0)
        return;
    if (min64(a.shape.rows, a.shape.cols) == 0)
        clear(plan, b);
    else
        solve(plan, a, adjoint, b, info);
    plan->workspace_used = mark;
}
