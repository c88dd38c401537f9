#include "daemon/exec/usage.h"

/* Metwally's "space-saving" count: whatever has more than 1 / MAX_USES of the time is kept. */
void usage_add(struct usage *usage, const struct call *call, double seconds)
{
    struct use *least = usage->uses;

    usage->seconds[call->op][call->precision] += seconds;
    for (struct use *use = usage->uses; use < usage->uses + MAX_USES; use++) {
        if (call_same_shape(&use->call, call)) { /* the panels of one call differ in strides */
            use->seconds += seconds;
            return;
        }
        least = use->seconds < least->seconds ? use : least;
    }
    least->call = *call;
    least->seconds += seconds;
}
