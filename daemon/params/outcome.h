/* Reports which of a parameter file's values apply, so that none is silently ignored. */
#ifndef DAEMON_PARAMS_OUTCOME_H
#define DAEMON_PARAMS_OUTCOME_H

#include "daemon/params/stack.h"

/*
 * An object with the file's "name", whether any of its values "applies", and "notes" on the rest.
 * `lookups`, terminated by NULL, are those of `stack` on each device.
 */
json_t *file_outcome(const struct param_file *offered, const struct stack *stack,
                     const struct lookup *const lookups[]);

#endif
