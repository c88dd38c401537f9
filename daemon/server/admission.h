/* Which devices the serving process takes on. What it leaves out goes into the driver notes. */
#ifndef DAEMON_SERVER_ADMISSION_H
#define DAEMON_SERVER_ADMISSION_H

#include <jansson.h>

#include "daemon/device/cache.h"
#include "daemon/options.h"

/*
 * Opens the devices that the options ask for and that work, the best kinds first. Tells the
 * supervisor once the drivers have loaded.
 */
blasd_status admit_devices(const struct options *options, const struct cache *cache,
                           struct device devices[MAX_DEVICES], int *count, struct error *err);

/* Has the next serving process test the devices again. */
void forget_passed_tests(const struct options *options);

/* The seconds by which the device may be late before it counts as hung. */
double device_timeout(const struct options *options, const struct device_info *device);

/* Adds to the status the driver notes, and what blasctl recorded of the job that started us. */
void describe_start(json_t *status);

#endif
