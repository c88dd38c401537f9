/*
 * The check for sums and products. Inputs are small whole numbers, so every sum is exact in any
 * order, and a single term that is lost or counted twice stands out.
 */
#ifndef DAEMON_TRIAL_PROBES_EXACT_H
#define DAEMON_TRIAL_PROBES_EXACT_H

#include "daemon/trial/probes/suite.h"

/* Computes the outputs of `wanted` from `inputs`. Fails for a routine that has no definition. */
blasd_status expect_from(const struct host_call *inputs, const struct host_call *wanted,
                         struct error *err);

/* For struct probe_suite: the results must equal those of the routine's definition. */
blasd_status expect_definition(const struct probe *probe, struct reference *reference,
                               struct error *err);
blasd_status compare_exactly(const struct probe *probe, const struct reference *reference,
                             struct error *err);

/* As compare_exactly, but an element may be off by `tolerance`. */
blasd_status compare_within(const struct probe *probe, const struct reference *reference,
                            double tolerance, struct error *err);

#endif
