/* The OpenCL drivers that the ICD loader is set to load, and the variables that they read. */
#ifndef DAEMON_DEVICE_DRIVERS_H
#define DAEMON_DEVICE_DRIVERS_H

#include <limits.h>

#include "protocol/util/error.h"

enum { MAX_DRIVERS = 32 };

/* The loader's list of libraries, separated by colons. It adds to those in its folder. */
#define DRIVER_LIST_VARIABLE "OCL_ICD_FILENAMES"

struct driver {
    char library[PATH_MAX];
    char origin[PATH_MAX]; /* what names it, such as an .icd file */
};

struct drivers {
    int count;
    struct driver list[MAX_DRIVERS];
    char vendors[PATH_MAX], libraries[MAX_DRIVERS * PATH_MAX]; /* the variables, or "" */
};

/* Lists the drivers without loading any. */
void drivers_list(struct drivers *out);

/* Makes the processes that we start load only these, through .icd files below `folder`. */
blasd_status drivers_select(const struct driver *const chosen[], int count, const char *folder,
                            struct error *err);

/* Undoes drivers_select: restores the loader's variables to what drivers_list found. */
void drivers_restore(const struct drivers *drivers);

/* Once the loader has run, records a driver note for each driver that it silently skipped. */
void drivers_note_unloaded(void);

/* Sets the drivers' variables for child processes. No other daemon may use `folder`. */
void drivers_configure(const char *folder, const char *state_dir);

/* Before the drivers load: stops PoCL from pinning threads to CPUs that may not be ours. */
void drivers_respect_affinity(void);

#endif
