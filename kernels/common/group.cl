/* Combining four reals, each by itself, over the WGS items of a work-group, in a fixed order. */
#ifndef KERNELS_GROUP_CL
#define KERNELS_GROUP_CL

#include "kernels/common/group_sizes.h"
#include "kernels/common/views.cl"

typedef JOIN(REAL, 4) real4;

struct group_scratch {
    real4 of_item[WGS], of_gatherer[GATHERERS(WGS)];
};

enum combination { SUM, PRODUCT, MINIMUM, MAXIMUM };

INLINE real4 combine(enum combination how, real4 a, real4 b)
{
    return how == SUM ? a + b : how == PRODUCT ? a * b : how == MINIMUM ? fmin(a, b) : fmax(a, b);
}

/* Every item must call this, and gets the same result. It is also a barrier for local memory. */
INLINE real4 over_group(enum combination how, real4 own, local struct group_scratch *scratch)
{
    scratch->of_item[ITEM] = own;
    SYNC_LOCAL();
    if (ITEM < GATHERERS(WGS)) {
#pragma unroll 16
        for (int item = ITEM + GATHERERS(WGS); item < WGS; item += GATHERERS(WGS))
            own = combine(how, own, scratch->of_item[item]);
        scratch->of_gatherer[ITEM] = own;
    }
    SYNC_LOCAL();
    own = scratch->of_gatherer[0];
#pragma unroll
    for (int gatherer = 1; gatherer < GATHERERS(WGS); gatherer++)
        own = combine(how, own, scratch->of_gatherer[gatherer]);
    return own;
}

#endif
