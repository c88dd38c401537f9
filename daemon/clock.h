/* A clock for deadlines, which stands still while the process does. */
#ifndef DAEMON_CLOCK_H
#define DAEMON_CLOCK_H

/* A longer gap between two readings is a pause, as by SIGSTOP or a suspend, and counts as this. */
#define LONGEST_GAP_SECONDS 0.25

/* Above 0. Whoever awaits a deadline must read it more often than that gap. For any thread. */
double running_seconds(void);

#endif
