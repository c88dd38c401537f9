/* Which size class's tiles a GPU core takes for a product, and into how many slices of depth. */
#ifndef DAEMON_BLAS_SCHEDULE_H
#define DAEMON_BLAS_SCHEDULE_H

#include "daemon/plan/plan.h"

struct schedule {
    struct program_choice program; /* of the core, with no variant set */
    int64_t slices;                /* 1 for the CPU core, which divides its own work */
};

/* For a C of at least one element. Depends only on the sizes, the device and the parameters. */
struct schedule schedule_product(const struct plan *plan, const struct view *c, int64_t depth);

#endif
