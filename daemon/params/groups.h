/* Smaller work-groups, for a device or a compiled kernel that does not allow the usual ones. */
#ifndef DAEMON_PARAMS_GROUPS_H
#define DAEMON_PARAMS_GROUPS_H

#include "daemon/params/params.h"

/* Halves each work-group until it is within the device's limits. */
void params_fit_groups(struct params *params, const struct device_info *device);

/* Halves the work-group in each size class that has the `failed` values. False if none has. */
bool params_halve_group(struct params *params, const struct device_info *device,
                        enum family_id family, enum precision precision,
                        const struct tuning *failed);

#endif
