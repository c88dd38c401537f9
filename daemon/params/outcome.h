/* What becomes of an offered file, so that nothing in it is dropped in silence. */
#ifndef DAEMON_PARAMS_OUTCOME_H
#define DAEMON_PARAMS_OUTCOME_H

#include "daemon/params/stack.h"

/*
 * An object with the file's "name", whether any of its values "applies", and "notes" on the rest.
 * `lookups`, closed by NULL, are those of `stack` on each device.
 */
json_t *file_outcome(const struct param_file *offered, const struct stack *stack,
                     const struct lookup *const lookups[]);

#endif
