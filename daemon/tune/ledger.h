/* What trials have found out, on disk, so that no values are tried twice on a device and driver. */
#ifndef DAEMON_TUNE_LEDGER_H
#define DAEMON_TUNE_LEDGER_H

#include "daemon/device/recipe.h"
#include "daemon/params/params.h"

struct finding {
    bool verified;
    double seconds[SIZE_CLASS_COUNT]; /* of probe_for_timing; 0 if not measured */
};

/* One finding covers all of a recipe's variants. If it is missing or damaged, it is all zeros. */
struct finding ledger_read(const char *state_dir, const struct device_info *device,
                           const struct recipe *recipe);

/* A failure is logged, and costs no more than another trial. */
void ledger_write(const char *state_dir, const struct device_info *device,
                  const struct recipe *recipe, const struct finding *finding);

#endif
