#include "daemon/lapack/panel.h"

#include "daemon/params/lapack_families.h"
#include "protocol/util/util.h"

/* Every group reads the posts of all. */
enum { MOST_GROUPS = 256 };

/* A step takes as long as this many rows of a substitution, for each row that an item has. */
static const double STEP_LENGTH = 12;

static struct program_choice waiting_variant(struct program_choice program)
{
    program.key.variant = VARIANT_WAITS;
    return program;
}

struct panel panel_begin(struct plan *plan, const struct program_choice *program, struct view a)
{
    const int *v = program->key.tuning.value;
    const int64_t rows = a.shape.rows, width = v[PANEL_WIDTH];
    const int64_t least = max64((int64_t)v[LAPACK_WGS] * v[PANEL_WPT], width);

    /* With a compute unit for each, all the groups can run at once. */
    const bool waits = v[PANEL_RESIDENT] && ceil_div(rows, least) <= plan->device->compute_units;
    const int64_t span = waits                   ? least
                         : rows <= v[PANEL_ROWS] ? rows
                                                 : round_up(ceil_div(rows, MOST_GROUPS), least);
    const int64_t groups = ceil_div(rows, span), set = (groups + 1) * (width + 1);
    const struct program_choice waiting = waiting_variant(*program);
    const struct slots posts = waits ? empty_slots(plan, &waiting, v[LAPACK_WGS], width * set)
                                     : (struct slots){ plan_workspace(plan, 2 * set, 1),
                                                       plan_workspace_integers(plan, 0) };

    return (struct panel){ program, a, posts, span, groups, waits };
}

static void launch_steps(struct plan *plan, const struct program_choice *program,
                         const char *kernel, const struct panel *panel, int first, int end)
{
    const int64_t items = program->key.tuning.value[LAPACK_WGS];
    const double rounds = plan->device->is_cpu ? 0 : (double)ceil_div(panel->span, items);
    const bool is_fallback = panel->posts.state.shape.rows > 0 && !panel->waits;
    const int steps = is_fallback ? 0 : end - first; /* which hardly ever has anything to do */

    plan_launch(plan, program, kernel, (struct grid){ { panel->groups, 1 }, { items, 1 } },
                (struct cost){ .bytes = 2 * steps * plan_traffic(plan, panel->a),
                               .steps = steps * rounds * STEP_LENGTH });
    pass_view(plan, panel->a);
    pass_view(plan, panel->posts.values);
    pass_view(plan, panel->posts.state);
    pass_int(plan, (int)panel->span);
    pass_int(plan, first);
    pass_int(plan, end);
}

/* Leaves the panel to a lone group, which will do nothing unless these give up. */
static void launch_waiting_groups(struct plan *plan, const char *kernel, struct panel *panel,
                                  int end)
{
    const struct program_choice program = waiting_variant(*panel->program);

    launch_steps(plan, &program, kernel, panel, 0, end);
    panel->waits = false;
    panel->groups = 1;
}

bool panel_launch_next(struct plan *plan, struct panel *panel, const char *kernel)
{
    const int first = panel->next_step, end = (int)panel->a.shape.cols + 1;

    if (first == end)
        return false;
    if (panel->waits) {
        launch_waiting_groups(plan, kernel, panel, end);
        return true;
    }
    /* A dry run learns all that it needs from one launch. */
    panel->next_step = panel->groups == 1 || plan->is_dry_run ? end : first + 1;
    launch_steps(plan, panel->program, kernel, panel, first, panel->next_step);
    return true;
}
