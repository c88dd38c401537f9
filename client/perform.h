/* Carrying a task out. All of these need the connection's lock. */
#ifndef CLIENT_PERFORM_H
#define CLIENT_PERFORM_H

#include "client/task.h"

/*
 * With `finished`, a failure leaves the call fit to be done again elsewhere: the first *finished
 * runs of the output hold their results, and all else that the call reads is untouched. This
 * requires operands in ordinary memory.
 */
blasd_status task_perform(const struct task *task, struct blasd *b, int64_t *finished,
                          struct error *err);

/* Likewise, but never in pieces. After a failure, *untouched says that no output has changed. */
blasd_status task_attempt(const struct task *task, struct blasd *b, int64_t *finished,
                          bool *untouched, struct error *err);

/* What the daemon expects of the task's panels together. */
blasd_status task_quote(const struct task *task, struct blasd *b, struct quote *quote,
                        struct error *err);

/* The size of ring that the task needs. */
int64_t task_ring_bytes(const struct task *task, const struct blasd *b);

#endif
