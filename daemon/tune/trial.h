/*
 * The trial process. Programs are built there, under a deadline, so that a compiler or a kernel
 * that crashes, hangs or holds a driver's lock costs the serving process nothing.
 */
#ifndef DAEMON_TUNE_TRIAL_H
#define DAEMON_TUNE_TRIAL_H

#include "daemon/device/program.h"

/* Runs the daemon's executable as a trial process, when given as its only argument. */
#define TRIAL_OPTION "--trial"

/* Blocks; any thread may call it. On success the caller frees out->bytes. */
blasd_status trial_compile(const struct device_info *device, const struct recipe *recipe,
                           struct binary *out, struct error *err);

/* Makes every trial, running or to come, fail at once. For shutting down. */
void trials_abandon(void);

/* The trial process's main function. */
int trial_main(void);

#endif
