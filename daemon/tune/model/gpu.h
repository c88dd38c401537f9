/* The figures from which a device's speed is estimated. docs/tuning.md lists them. */
#ifndef DAEMON_TUNE_MODEL_GPU_H
#define DAEMON_TUNE_MODEL_GPU_H

#include <jansson.h>

#include "daemon/device/info.h"

/* Units, schedulers and capacities are those of one SM, or compute unit. Latencies are cycles. */
enum figure {
    GPU_SMS,
    GPU_SCHEDULERS,
    GPU_DISPATCH_UNITS,
    GPU_SHARED_BYTES,
    GPU_L1_LATENCY,
    GPU_L2_LATENCY,
    GPU_MEMORY_LATENCY,

    GPU_SINGLE_UNITS,
    GPU_DOUBLE_UNITS,
    GPU_TENSOR_UNITS,
    GPU_LOAD_UNITS,

    GPU_WARP,
    GPU_GROUP_ITEMS,
    GPU_SHARED_GRAIN,
    GPU_REGISTERS,
    GPU_GROUP_REGISTERS,
    GPU_ITEM_REGISTERS,
    GPU_REGISTER_GRAIN,
    GPU_RESIDENT_GROUPS,
    GPU_RESIDENT_ITEMS,

    GPU_L1_SETS,
    GPU_L1_LINE,
    GPU_L1_WAYS,
    GPU_L2_SLICES,
    GPU_L2_SETS,
    GPU_L2_LINE,
    GPU_L2_WAYS,
    GPU_CROSSBAR_BYTES,

    GPU_SINGLE_LATENCY,
    GPU_DOUBLE_LATENCY,
    FIGURE_COUNT
};

enum { MAX_FIGURE = 1 << 24 };

struct figure_spec {
    const char *key; /* in a description; for an instruction's latency, its opcode */
    int least;
    int usual; /* where nothing better is known */
};

extern const struct figure_spec figure_specs[FIGURE_COUNT];

struct gpu {
    int64_t figure[FIGURE_COUNT];
    uint64_t described; /* a bit for each figure that a description gave */
    bool is_cpu;        /* the device is one, and no description has given it warps */
};

/* From the device's answers to queries, and over those whatever `description` gives. */
struct gpu gpu_of_device(const struct device_info *device, const struct gpu *description);

/* Multiply-adds that an SM completes in a cycle, on its ordinary units or on its tensor cores. */
double gpu_products(const struct gpu *gpu, bool is_double, bool tensor);

double gpu_l1_bytes(const struct gpu *gpu);
double gpu_l2_bytes(const struct gpu *gpu);

/* What one work-group takes of an SM. */
struct demand {
    int64_t items, local_bytes;
    int64_t registers; /* of 32 bits, for each item */
};

/* How many such groups an SM holds at once; 0 if it cannot run one. */
int64_t gpu_resident_groups(const struct gpu *gpu, struct demand demand);

/* Their share of the warps that it could hold. */
double gpu_occupancy(const struct gpu *gpu, struct demand demand);

/* The figures by their keys, which of them were described, and the peaks. */
json_t *gpu_report(const struct gpu *gpu);

#endif
