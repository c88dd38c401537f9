/* How fast a set of values is likely to be, from the device's figures alone. */
#ifndef DAEMON_TUNE_MODEL_ESTIMATE_H
#define DAEMON_TUNE_MODEL_ESTIMATE_H

#include "daemon/program/program_key.h"
#include "daemon/tune/model/gpu.h"

struct estimate {
    struct demand demand;
    double occupancy; /* 0 on a CPU */
    double speed;     /* as a share of the device's peak; good only for ranking */
};

/* For values that pass their family's rules. The sizes matter only for GEMM's cores. */
struct estimate estimate_program(const struct gpu *gpu, const struct device_info *device,
                                 const struct program_key *key, int64_t m, int64_t n, int64_t k);

#endif
