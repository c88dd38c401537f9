/*
 * Finds the drivers that keep the serving process from starting, by loading them in processes of
 * their own. Only the supervisor does this, and only after a failed start.
 */
#ifndef DAEMON_SERVER_SCREENING_H
#define DAEMON_SERVER_SCREENING_H

/* Makes the daemon's executable load the drivers and exit, when given as its only argument. */
#define SCREEN_OPTION "--load-drivers"

enum screening { NO_DRIVER_FAILS, SOME_DRIVERS_FAIL, ALL_DRIVERS_FAIL };

/*
 * Logs each driver that crashes, or takes longer than `seconds`. If only some do, later processes
 * load the rest. `folder` is for the loader's files.
 */
enum screening screen_drivers(const char *folder, double seconds);

int screen_main(void);

#endif
