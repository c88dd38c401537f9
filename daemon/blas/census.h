/* Which programs the parameters call for, found by planning sample calls. */
#ifndef DAEMON_BLAS_CENSUS_H
#define DAEMON_BLAS_CENSUS_H

#include "daemon/blas/plan.h"

enum { MAX_CENSUS = 512 };

struct census {
    int count;
    struct recipe recipes[MAX_CENSUS];
};

/* Lists the programs of the routines of `lowest_level` and above, the most used first. */
void take_census(const struct device_info *device, const struct params *params, int lowest_level,
                 struct census *out);

/* Adds the plan's programs, where they are not listed yet. */
void census_add(struct census *census, const struct plan *plan);

/* A valid column-major call with every size n, no transposes and no special scalars. A batch is
 * empty. */
struct call sample_call(enum op op, enum precision precision, int64_t n);

#endif
