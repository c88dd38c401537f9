/* A clock for deadlines, which leaves out the time for which the process is suspended. */
#ifndef DAEMON_UTIL_CLOCK_H
#define DAEMON_UTIL_CLOCK_H

/* A longer gap between two readings is taken for a suspension, and counts as only this long. */
#define LONGEST_GAP_SECONDS 0.25

/* Always above 0. Code that waits for a deadline must read it more often than that. Thread-safe. */
double running_seconds(void);

#endif
