/* Chooses and tests the devices to serve. Each one that is left out gets a driver note. */
#ifndef DAEMON_PROCESS_DEVICE_SELECTION_H
#define DAEMON_PROCESS_DEVICE_SELECTION_H

#include "daemon/process/options.h"
#include "daemon/program/disk_cache.h"

/*
 * Opens the devices that the options ask for and that work, the best kinds first. Tells the
 * supervisor once the drivers have loaded.
 */
blasd_status select_devices(const struct options *options, const struct disk_cache *cache,
                            struct device devices[MAX_DEVICES], int *count, struct error *err);

/* Makes the next serving process test the devices again. */
void forget_passed_tests(const struct options *options);

/* The seconds by which the device may be late before it counts as hung. */
double device_timeout(const struct options *options, const struct device_info *device);

#endif
