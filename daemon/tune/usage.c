#include "daemon/tune/usage.h"

#include <string.h>

/* Strides are left out: they differ between the panels of one problem. */
static bool same_shape(const struct call *a, const struct call *b)
{
    return a->op == b->op && a->precision == b->precision &&
           memcmp(a->integer, b->integer, P_LDA * sizeof *a->integer) == 0;
}

/* Metwally's "space-saving" count: whatever has more than 1 / MAX_USES of the time is kept. */
void usage_add(struct usage *usage, const struct call *call, double seconds)
{
    struct use *least = usage->uses;

    usage->seconds[call->op][call->precision] += seconds;
    for (struct use *use = usage->uses; use < usage->uses + MAX_USES; use++) {
        if (same_shape(&use->call, call)) {
            use->seconds += seconds;
            return;
        }
        least = use->seconds < least->seconds ? use : least;
    }
    least->call = *call;
    least->seconds += seconds;
}
