/* Adding one daemon's change to an accepted.json that another daemon has changed too. */
#ifndef DAEMON_PARAMS_MERGE_H
#define DAEMON_PARAMS_MERGE_H

#include <stdbool.h>

#include "daemon/params/accepted.h"

/*
 * Applies the difference between `before` and `after` to `stored`, file by file. New files go above
 * all others, as the latest reload's do; those that a rollback restores keep their layers.
 * A file that the other daemon has replaced is not removed or rolled back.
 */
blasd_status merge_change(struct accepted *stored, const struct accepted *before,
                          const struct accepted *after, bool is_rollback, struct error *err);

#endif
