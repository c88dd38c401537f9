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
};

/* The caller releases *out, even after a failure. */
blasd_status reference_prepare(const struct probe *probe, struct reference *out, struct error *err);

/* Fails, naming the element, if a result is wrong or anything else has changed. */
blasd_status reference_compare(const struct probe *probe, const struct reference *reference,
                               struct error *err);

void reference_release(struct reference *reference);

#endif
