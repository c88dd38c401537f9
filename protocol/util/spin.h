/*
 * Staying awake for a moment before sleeping. Waking a thread whose core has gone idle can take
 * 100 microseconds, and a call to a GPU wakes four in a row.
 */
#ifndef PROTOCOL_UTIL_SPIN_H
#define PROTOCOL_UTIL_SPIN_H

#include <stdbool.h>

/* For something that is on its way, and for something that may well not come. */
#define SPIN_EXPECTING 3e-3
#define SPIN_HOPING 200e-6

/*
 * Yields the core. Returns whether to look again: not after `deadline`, and not for a while once
 * another thread has been seen to want this one's core.
 */
bool spin_until(double deadline);

#endif
