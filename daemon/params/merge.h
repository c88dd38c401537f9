/* Adding one daemon's change to an accepted.json that another daemon has changed too. */
#ifndef DAEMON_PARAMS_MERGE_H
#define DAEMON_PARAMS_MERGE_H

#include <stdbool.h>

#include "daemon/params/accepted.h"
#include "daemon/params/stack.h"

/* The request that led to a change. */
struct change {
    bool is_rollback;
    const struct stack *reloaded; /* the files that a reload read, whether or not they were new */
};

/*
 * Applies the difference between `before` and `after` to `stored`, file by file. Reloaded and new
 * files go above all others; those that a rollback restores keep their layers. A file that the
 * other daemon has replaced is not removed or rolled back, unless it has left params/.
 */
blasd_status merge_change(struct accepted *stored, const struct accepted *before,
                          const struct accepted *after, struct change change, struct error *err);

#endif
