#include "daemon/lapack/spectrum.h"

#include "daemon/blas/level2.h"
#include "daemon/blas/scalars.h"
#include "protocol/util/util.h"

struct view sort_values(struct plan *plan, struct view values, struct normalisation of_a,
                        struct selection selection, struct view sorted)
{
    const struct view order = plan_workspace_integers(plan, sorted.shape.rows);

    launch_group_per_row(plan, "sort_values", values);
    pass_view(plan, of_a.exponent);
    pass_view(plan, of_a.info);
    pass_int(plan, selection.descends);
    pass_int(plan, (int)selection.skipped);
    pass_int(plan, selection.by_value);
    pass_real(plan, selection.least);
    pass_real(plan, selection.most);
    pass_view(plan, sorted);
    pass_view(plan, order);
    pass_view(plan, selection.found);
    return order;
}

void form_vectors(struct plan *plan, struct householder q, struct view vectors, struct view order,
                  struct view x)
{
    const int64_t rows = q.reflectors.shape.rows;

    launch_auxiliary(plan, "gather_vectors", x);
    pass_view(plan, vectors);
    pass_view(plan, order);
    ormqr(plan, q, false, view_block(x, vectors.shape.rows - rows, 0, rows, order.shape.rows));
}

static void remove_phases(struct plan *plan, struct view sums, struct view x)
{
    const bool by_rows = x.shape.row_step != 1;

    x.shape.cols = min64(x.shape.cols, sums.shape.rows);
    launch_auxiliary(plan, "remove_phases", by_rows ? view_transposed(x) : x);
    pass_int(plan, by_rows);
    pass_view(plan, sums);
}

void apply_sign_rule(struct plan *plan, struct view x, struct view partners)
{
    const int64_t mark = plan->workspace_used;

    if (x.shape.cols == 0)
        return;

    const struct view weights = plan_workspace(plan, x.shape.rows, 1);
    const struct view sums = plan_workspace(plan, x.shape.cols, 1);

    launch_auxiliary(plan, "set_sign_weights", weights);
    gemv(plan, ONE, view_transposed(x), weights, ZERO, sums);
    remove_phases(plan, sums, x);
    remove_phases(plan, view_conjugated(sums), partners);
    plan->workspace_used = mark;
}
