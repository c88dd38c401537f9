#include "client/dropin/borderline.h"

#include <math.h>

#include "protocol/routines/spectral.h"
#include "protocol/util/util.h"

static double value_at(const struct call *call, const void *values, int64_t index)
{
    return scalar_load(precision_real(call->precision), values, index).re;
}

/* How far two methods' values may differ. Both are accurate only against the matrix's norm. */
static double uncertainty(const struct call *call, double norm)
{
    return 4 * sqrt((double)max64(call->m, call->n)) * precision_epsilon(call->precision) * norm;
}

static bool any_is_near(const struct call *call, const void *values, int64_t count, double bound,
                        double distance)
{
    for (int64_t i = 0; i < count; i++)
        if (fabs(value_at(call, values, i) - bound) <= distance)
            return true;
    return false;
}

bool rank_is_borderline(const struct call *call, const void *s)
{
    const double norm = value_at(call, s, 0), rcond = effective_rcond(call);

    return any_is_near(call, s, min64(call->m, call->n), rcond * norm, uncertainty(call, norm));
}

bool interval_is_borderline(const struct call *call, const void *w)
{
    const double norm = fmax(-value_at(call, w, 0), value_at(call, w, call->n - 1));

    return any_is_near(call, w, call->n, call->vl.re, uncertainty(call, norm)) ||
           any_is_near(call, w, call->n, call->vu.re, uncertainty(call, norm));
}
