#include "daemon/lapack/auxiliary.h"

#include "daemon/blas/pack.h"
#include "daemon/blas/scalars.h"
#include "daemon/params/lapack_families.h"
#include "protocol/util/util.h"

/* In an element-wise kernel, each item takes this many elements, and a group at least that many. */
enum { ITEM_ELEMENTS = 4, LEAST_GROUP_ELEMENTS = 1024 };

/* One group reads all the partial norms, so there should not be more than about this many. */
enum { MOST_GROUPS = 4096 };

struct view workspace_reals(struct plan *plan, int64_t count)
{
    return plan_workspace_items(plan, precision_real(plan->precision), count, 1, 1);
}

int64_t launch_over_elements(struct plan *plan, const struct program_choice *program,
                             const char *kernel, struct view a)
{
    const int64_t items = program->key.tuning.value[LAPACK_WGS];
    const int64_t elements = a.shape.rows * a.shape.cols;
    const int64_t span =
        clamp64(round_up(elements / MOST_GROUPS, items),
                max64(items * ITEM_ELEMENTS, LEAST_GROUP_ELEMENTS), plan_group_elements(plan));
    const int64_t groups = ceil_div(elements, span);

    plan_launch(plan, program, kernel, (struct grid){ { groups, 1 }, { items, 1 } },
                (struct cost){ .bytes = 2 * plan_traffic(plan, a) });
    pass_view(plan, a);
    pass_long(plan, span);
    return groups;
}

int64_t launch_auxiliary(struct plan *plan, const char *kernel, struct view a)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_AUXILIARY, a);

    return launch_over_elements(plan, &program, kernel, a);
}

/* For a kernel to which the matrix's orientation means nothing. */
static int64_t launch_along_memory(struct plan *plan, const char *kernel, struct view a)
{
    return launch_auxiliary(plan, kernel, a.shape.row_step == 1 ? a : view_transposed(a));
}

void launch_one_group(struct plan *plan, const char *kernel, struct view a)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_AUXILIARY, a);
    const int64_t items = program.key.tuning.value[LAPACK_WGS];

    plan_launch(plan, &program, kernel, (struct grid){ { 1, 1 }, { items, 1 } },
                (struct cost){ .steps = plan->device->is_cpu ? 0 : 2.0 * a.shape.rows / items });
    pass_view(plan, a);
}

void launch_group_per_row(struct plan *plan, const char *kernel, struct view a)
{
    const struct program_choice program = program_for_matrix(plan, FAMILY_AUXILIARY, a);
    const double rows = (double)a.shape.rows;

    plan_launch(plan, &program, kernel,
                (struct grid){ { a.shape.rows, 1 }, { program.key.tuning.value[LAPACK_WGS], 1 } },
                (struct cost){ .bytes = rows * rows * (double)precision_size(plan->precision) });
    pass_view(plan, a);
}

static void find_zero_diagonal(struct plan *plan, struct view a, struct view info)
{
    launch_one_group(plan, "find_zero_diagonal", a);
    pass_view(plan, info);
}

void clear_info(struct plan *plan, struct view info)
{
    find_zero_diagonal(plan, view_block(info, 0, 0, 0, 0), info);
}

void stop_if_singular(struct plan *plan, struct view a, struct view info)
{
    if (a.shape.unit_diag) {
        clear_info(plan, info);
        return;
    }
    find_zero_diagonal(plan, a, info);
    plan_stop_if(plan, info);
}

void stop_if_failed(struct plan *plan, struct view info, int64_t amount)
{
    launch_one_group(plan, "add_to_failure", info);
    pass_int(plan, (int)amount);
    plan_stop_if(plan, info);
}

void set_identity(struct plan *plan, struct view a)
{
    const struct view to = a.shape.row_step == 1 ? a : view_transposed(a);
    struct view identity = to;

    identity.shape.below = identity.shape.above = -1;
    identity.shape.unit_diag = 1;
    copy_scaled(plan, ONE, identity, to);
}

/* Launches a kernel of one group, and passes it the largest magnitudes in the parts of A. */
static void launch_with_norms(struct plan *plan, const char *kernel, struct view a)
{
    const int64_t mark = plan->workspace_used;
    const struct view norms = workspace_reals(plan, launch_along_memory(plan, "max_norms", a));

    pass_view(plan, norms);
    launch_one_group(plan, kernel, norms);
    plan->workspace_used = mark;
}

struct scaling choose_scaling(struct plan *plan, struct view a)
{
    const struct scaling scaling = { workspace_reals(plan, 1), plan_workspace_integers(plan, 1) };

    launch_with_norms(plan, "choose_scale", a);
    pass_view(plan, scaling.factor);
    pass_view(plan, scaling.is_zero);
    return scaling;
}

struct normalisation normalise(struct plan *plan, struct view a, struct view info)
{
    const struct view exponent = plan_workspace_integers(plan, 1);
    const struct view is_zero = plan_workspace_integers(plan, 1);

    launch_with_norms(plan, "choose_exponent", a);
    pass_view(plan, exponent);
    pass_view(plan, is_zero);
    pass_view(plan, info);
    launch_along_memory(plan, "normalise", a);
    pass_view(plan, exponent);
    pass_view(plan, info);
    return (struct normalisation){ exponent, is_zero, info };
}

static void rescale(struct plan *plan, struct scaling scaling, struct view a, bool divides)
{
    launch_along_memory(plan, "rescale", a);
    pass_view(plan, scaling.factor);
    pass_int(plan, divides);
}

void apply_scaling(struct plan *plan, struct scaling scaling, struct view a)
{
    rescale(plan, scaling, a, false);
}

void undo_scaling(struct plan *plan, struct scaling scaling, struct view a)
{
    rescale(plan, scaling, a, true);
}

void clear_if(struct plan *plan, struct view flag, struct view a)
{
    launch_along_memory(plan, "clear_if", a);
    pass_view(plan, flag);
}
