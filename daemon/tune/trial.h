/*
 * The trial process. Programs are built, checked and timed there, under a deadline, so that a
 * compiler or a kernel that crashes, hangs or holds a driver's lock costs the serving process
 * nothing. These functions block; any thread may call them.
 */
#ifndef DAEMON_TUNE_TRIAL_H
#define DAEMON_TUNE_TRIAL_H

#include <sys/types.h>

#include "daemon/device/cache.h"
#include "daemon/tune/probe.h"

/* Runs the daemon's executable as a trial process, when given as its only argument. */
#define TRIAL_OPTION "--trial"

enum { DEFAULT_TRIAL_SECONDS = 60 };

/* The process starts when it is needed, and again after a failure. It ends with that thread. */
struct trial {
    /* For the caller to set; the rest starts as zeros. */
    const struct device_info *device;
    const struct cache *cache; /* where to look before compiling */
    double seconds;            /* that one probe may run for; 0 for the default */

    pid_t pid;
    int fd;
};

/* One family's values, among those of the families that it works with. */
struct experiment {
    enum family_id family;
    enum precision precision;
    struct params params; /* see params_for_trying */
    struct probe timing;
};

enum trial_step { TRIAL_CHECK = 1, TRIAL_TIME = 2 };

/*
 * Takes the steps whose bits are set: checks the results of the family's probes, and then sets
 * *seconds to the time of the timing probe. The values must have passed the family's rules.
 */
blasd_status trial_run(struct trial *trial, const struct experiment *experiment, unsigned steps,
                       double *seconds, struct error *err);

/* Ends the process, if there is one. */
void trial_close(struct trial *trial);

/*
 * Builds one program in a process of its own. A specialised GEMM core, which leans on the compiler
 * and the hardware, must also compute correctly. On success the caller frees out->bytes.
 */
blasd_status trial_compile(const struct device_info *device, const struct recipe *recipe,
                           struct binary *out, struct error *err);

/* Replaces DEFAULT_TRIAL_SECONDS. To be called before any trial. */
void trials_set_timeout(double seconds);

/* Makes every trial, running or to come, fail at once. For shutting down. */
void trials_abandon(void);

/* The trial process's main function. */
int trial_main(void);

#endif
