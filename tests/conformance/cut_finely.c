/*
 * Linked into a test's daemon, this makes it treat small calls as it treats very long ones. Every
 * launch counts as long and is cut into parts, and no work-group may do much.
 */
#include <math.h>

#include "daemon/blas/cores.h"
#include "daemon/exec/rates.h"
#include "daemon/util/log.h"

__typeof__(estimate_seconds) __real_estimate_seconds, __wrap_estimate_seconds;
__typeof__(launch_max_parts) __real_launch_max_parts, __wrap_launch_max_parts;
__typeof__(plan_group_elements) __wrap_plan_group_elements;
__typeof__(prepare_core) __real_prepare_core, __wrap_prepare_core;

double __wrap_estimate_seconds(const struct rates *rates, struct cost cost)
{
    return fmax(__real_estimate_seconds(rates, cost), 0.1);
}

int64_t __wrap_launch_max_parts(const struct launch *launch, int64_t least_groups)
{
    const int64_t parts = __real_launch_max_parts(launch, 1);
    static bool logged;

    (void)least_groups;
    if (parts > 2 && !logged) {
        log_line("cut a launch into parts");
        logged = true;
    }
    return parts;
}

int64_t __wrap_plan_group_elements(const struct plan *plan)
{
    (void)plan;
    return 1024;
}

struct core_launch __wrap_prepare_core(struct plan *plan, struct view a, struct view b,
                                       struct view c)
{
    struct core_launch core = __real_prepare_core(plan, a, b, c);

    core.max_depth = 32;
    return core;
}
