/*
 * A core is the kernel that does a product's arithmetic; there is one for each kind of hardware.
 * This file knows how each core wants its operands, and how it divides C among work-groups.
 */
#ifndef DAEMON_BLAS_CORES_H
#define DAEMON_BLAS_CORES_H

#include "daemon/plan/plan.h"

/* A core made ready for one product. */
struct core_launch {
    struct program_choice program;
    struct view a, b;             /* as it can read them: packed if need be */
    int64_t tile_rows, tile_cols; /* of C, for each group */
    int64_t group_size;
    int64_t slices;    /* of the depth, that would keep the device busy */
    int64_t max_depth; /* that one group may take in one launch, so that it does not run for long */
};

/* For C = A transpose(B), where A and B have the same depth (columns), of at least 1. May plan
 * packing. Halves may be widened for a core of single precision, whose C must then hold floats. */
struct core_launch prepare_core(struct plan *plan, struct view a, struct view b, struct view c);

/*
 * Cuts the depth into slices of `slice_depth`, and for each updates its own C, the next one lying
 * to the right of the last. C is column-major. In the workspace it never holds halves.
 */
void launch_core(struct plan *plan, const struct core_launch *core, int slice_depth,
                 struct scalar alpha, struct scalar beta, struct view c);

#endif
