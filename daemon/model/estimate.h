/* How fast a set of values is likely to be, from the device's figures alone. */
#ifndef DAEMON_MODEL_ESTIMATE_H
#define DAEMON_MODEL_ESTIMATE_H

#include "daemon/device/recipe.h"
#include "daemon/model/gpu.h"

struct estimate {
    struct demand demand;
    double occupancy; /* 0 on a CPU */
    double speed;     /* as a share of the device's peak; good for ranking, and no forecast */
};

/* For values that pass their family's rules. Only GEMM's cores heed the sizes. */
struct estimate estimate_recipe(const struct gpu *gpu, const struct device_info *device,
                                const struct recipe *recipe, int64_t m, int64_t n, int64_t k);

#endif
