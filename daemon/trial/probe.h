/* A probe is a call with which a kernel family's parameters are checked or timed. See probes/. */
#ifndef DAEMON_TRIAL_PROBE_H
#define DAEMON_TRIAL_PROBE_H

#include "daemon/plan/plan.h"

enum { MAX_PROBES = 24, ALL_PROBES = (1 << MAX_PROBES) - 1, PROBE_TEXT_SIZE = 128 };

/* The width of the matrix on which the family `auxiliary` is timed. */
enum { NARROW_COLUMNS = 2 };

struct probe {
    struct call call;
    enum family_id family;         /* whose check applies to it */
    int64_t offsets[MAX_OPERANDS]; /* in bytes; what lies before is a guard */
    /* For the packing kernels: B counts as the identity, so that no GEMM core takes part. */
    bool pack_only;
    unsigned options; /* of the case that it was made from */
};

/* Awkward shapes that between them launch every variant of the family. Returns their number. */
int probes_for_checking(enum family_id family, enum precision precision,
                        struct probe out[MAX_PROBES]);

/* A regular shape of the size class; on a CPU, a smaller one for matrix products and solves. */
struct probe probe_for_timing(enum family_id family, enum precision precision, enum size_class size,
                              const struct device_info *device);

/* As plan_call. */
blasd_status probe_plan(const struct probe *probe, const struct device_info *device,
                        const struct params *params, struct plan *plan, struct error *err);

/* "dgemm m=3 n=4 k=5", for people. */
void probe_describe(const struct probe *probe, char text[PROBE_TEXT_SIZE]);

/* Its flops or bytes, in billions. Divided by its seconds, that is its speed in *unit. */
double probe_work(const struct probe *probe, const char **unit);

/* Whether an operand that the call's jobs use has no elements. */
bool probe_has_empty_operand(const struct probe *probe);

/* The size of the operand's buffer, with a guard at each end; 0 if the call does not access it. */
int64_t probe_bytes(const struct probe *probe, int operand);

#endif
