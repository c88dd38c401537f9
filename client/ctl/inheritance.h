/* Keeps a daemon from inheriting the limits and settings of the job that starts it. */
#ifndef CLIENT_CTL_INHERITANCE_H
#define CLIENT_CTL_INHERITANCE_H

#include <jansson.h>

/*
 * Resets this process's limits, affinity, priorities, umask, signals and variables as far as it
 * may. Returns what is left, for the caller to release:
 *
 *   allocation   see protocol/wire/allocation.h
 *   limits       a list of those that could not be lifted, such as "ulimit -t 60"
 *   drivers      a list of the variables that select drivers and devices, with their values
 */
json_t *reset_inheritance(void);

#endif
