/* A probe's operands on the host, and what they must hold after the call. */
#ifndef DAEMON_TUNE_REFERENCE_H
#define DAEMON_TUNE_REFERENCE_H

#include "daemon/tune/probe.h"

/* Every byte of a canary. It reads as NaN in each precision. */
enum { CANARY = 0xff };

/* Each image has probe_bytes() bytes. All that the call may not read is NaN. */
struct reference {
    void *images[OPERAND_COUNT]; /* the inputs, until the device's results replace them */
    void *wanted[OPERAND_COUNT];
    double max_l2_norm; /* if the caller sets it, it stands in for the test of each element */
};

/* The caller releases *out, even after a failure. */
blasd_status reference_prepare(const struct probe *probe, struct reference *out, struct error *err);

/* Fails, naming the element, if a result is wrong or anything else has changed. */
blasd_status reference_compare(const struct probe *probe, const struct reference *reference,
                               struct error *err);

/* The L2 norm of the error, relative to that of the result. */
double reference_l2_norm(const struct probe *probe, const struct reference *reference);

void reference_release(struct reference *reference);

#endif
