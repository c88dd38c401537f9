/* A probe's operands on the host, and what they must hold after the call. */
#ifndef DAEMON_TRIAL_REFERENCE_H
#define DAEMON_TRIAL_REFERENCE_H

#include "daemon/trial/probe.h"
#include "protocol/routines/reference/definition.h"

/* The byte that fills what a call must not read or write. It gives NaN in each precision. */
enum { CANARY = 0xff };

/* Each image has probe_bytes() bytes. All that the call may not read is NaN. */
struct reference {
    void *images[MAX_OPERANDS]; /* the inputs, until the device's results replace them */
    void *wanted[MAX_OPERANDS];
    double max_l2_norm; /* if the caller sets it, it stands in for the test of each element */
};

/* For a probe from probes_for_checking. The caller releases *out, even after a failure. */
blasd_status reference_prepare(const struct probe *probe, struct reference *out, struct error *err);

/*
 * Likewise for a probe that is to be timed. LAPACK's routines get well-posed inputs in `images`.
 * The others get none, as their time does not depend on the data.
 */
blasd_status reference_prepare_timing(const struct probe *probe, struct reference *out,
                                      struct error *err);

/* Fails, naming the element, if a result is wrong or anything else has changed. */
blasd_status reference_compare(const struct probe *probe, const struct reference *reference,
                               struct error *err);

/* The L2 norm of the error, relative to that of the result. */
double reference_l2_norm(const struct probe *probe, const struct reference *reference);

void reference_release(struct reference *reference);

#endif
