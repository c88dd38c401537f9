/* How many calls ran where, and for how long. */
#ifndef CLIENT_DROPIN_SUMMARY_H
#define CLIENT_DROPIN_SUMMARY_H

#include "client/dropin/log.h"

/* Starts counting, unless that has already begun. Forked children add to the same counts. */
void summary_begin(bool print_at_exit);

/* `calls` is 0 for time that was spent on the daemon by a call that the host then had to redo. */
void summary_count(const struct call *call, enum backend backend, int calls, double seconds);

#endif
