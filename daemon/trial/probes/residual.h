/* The check of LAPACK's probes. Their results depend on rounding, so residuals judge them. */
#ifndef DAEMON_TRIAL_PROBES_RESIDUAL_H
#define DAEMON_TRIAL_PROBES_RESIDUAL_H

#include "daemon/trial/probes/suite.h"

/* As `expect`, `compare` and `l2_norm` in struct probe_suite. */
blasd_status keep_inputs(const struct probe *probe, struct reference *reference, struct error *err);
blasd_status compare_by_residual(const struct probe *probe, const struct reference *reference,
                                 struct error *err);
double relative_residual(const struct probe *probe, const struct reference *reference);

#define BY_RESIDUAL                                                                                \
    .expect = keep_inputs, .compare = compare_by_residual, .l2_norm = relative_residual

#endif
