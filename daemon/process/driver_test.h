/*
 * Finds the drivers that keep the serving process from starting, by loading them in processes of
 * their own. Only the supervisor does this, and only after a failed start.
 */
#ifndef DAEMON_PROCESS_DRIVER_TEST_H
#define DAEMON_PROCESS_DRIVER_TEST_H

/* Makes the daemon's executable load the drivers and exit, when given as its only argument. */
#define DRIVER_TEST_OPTION "--load-drivers"

enum driver_test_result { NO_DRIVER_FAILS, SOME_DRIVERS_FAIL, ALL_DRIVERS_FAIL };

/*
 * Logs each driver that crashes, or takes longer than `seconds`. If only some do, later processes
 * load the rest. `folder` is for the loader's files.
 */
enum driver_test_result test_drivers(const char *folder, double seconds);

int driver_test_main(void);

#endif
