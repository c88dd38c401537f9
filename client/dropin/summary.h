/* How many calls ran where, and for how long. */
#ifndef CLIENT_DROPIN_SUMMARY_H
#define CLIENT_DROPIN_SUMMARY_H

#include "client/dropin/log.h"

/* Starts counting, unless it has begun. That then holds for forked children too. */
void summary_begin(bool print_at_exit);

/* `calls` is 0 for time that was spent on the daemon in vain. */
void summary_count(const struct call *call, enum venue venue, int calls, double seconds);

#endif
