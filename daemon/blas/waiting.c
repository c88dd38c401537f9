#include "daemon/blas/waiting.h"

#include "protocol/util/util.h"

struct slots empty_slots(struct plan *plan, const struct program_choice *program, int64_t items,
                         int64_t count)
{
    const struct view values = plan_workspace(plan, count, 1);
    const struct slots slots = { values, plan_workspace_integers(plan, 1) };

    plan_launch(plan, program, "empty_slots",
                (struct grid){ { ceil_div(count, items), 1 }, { items, 1 } },
                (struct cost){ .bytes = plan_traffic(plan, values) });
    pass_view(plan, slots.values);
    pass_view(plan, slots.state);
    return slots;
}
