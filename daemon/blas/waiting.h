/* For launches whose work-groups wait for each other. kernels/common/waiting.cl explains them. */
#ifndef DAEMON_BLAS_WAITING_H
#define DAEMON_BLAS_WAITING_H

#include "daemon/plan/plan.h"

/* Both are in the workspace. */
struct slots {
    struct view values; /* a vector */
    struct view state;  /* one 32-bit integer */
};

/* Marks new slots as empty, with a program that waits and whose work-groups have `items` items. */
struct slots empty_slots(struct plan *plan, const struct program_choice *program, int64_t items,
                         int64_t count);

#endif
