/* The calls with which a family's values are checked and timed. */
#ifndef DAEMON_TUNE_PROBE_H
#define DAEMON_TUNE_PROBE_H

#include "daemon/blas/plan.h"

enum { MAX_PROBES = 24, ALL_PROBES = (1 << MAX_PROBES) - 1, PROBE_TEXT_SIZE = 128 };

struct probe {
    struct call call;
    int64_t offsets[OPERAND_COUNT]; /* in bytes; what lies before is a guard */
    /* For the packing kernels: B counts as the identity, so that no GEMM core takes part. */
    bool pack_only;
};

/* Awkward shapes that between them launch every variant of the family. Returns their number. */
int probes_for_checking(enum family_id family, enum precision precision,
                        struct probe out[MAX_PROBES]);

/* A regular shape of the size class; smaller for level 3 on a CPU, where it would take too long. */
struct probe probe_for_timing(enum family_id family, enum precision precision, enum size_class size,
                              const struct device_info *device);

/* As plan_call. */
blasd_status probe_plan(const struct probe *probe, const struct device_info *device,
                        const struct params *params, struct plan *plan, struct error *err);

/* "dgemm m=3 n=4 k=5", for people. */
void probe_describe(const struct probe *probe, char text[PROBE_TEXT_SIZE]);

/* What, divided by its seconds, gives its speed in *unit. */
double probe_work(const struct probe *probe, const char **unit);

struct view probe_view(const struct probe *probe, enum operand operand);

/* The size of the operand's buffer, with a guard at each end; 0 if the call does not access it. */
int64_t probe_bytes(const struct probe *probe, enum operand operand);

#endif
