/* The preload library has no xerbla of its own, which would displace NumPy's and R's. */
#include "client/dropin/flavour.h"

const bool blasd_is_preloaded = true;

bool report_argument(const struct entry *entry, const struct call *call, enum param param)
{
    (void)entry, (void)call, (void)param;
    return false;
}
