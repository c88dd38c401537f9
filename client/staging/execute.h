/* Executing a task. All of these need the connection's lock. */
#ifndef CLIENT_STAGING_EXECUTE_H
#define CLIENT_STAGING_EXECUTE_H

#include "client/staging/task.h"

/*
 * With `finished`, a failure leaves the call safe to repeat on the host: the first *finished
 * columns of the output hold their results, and all else that the call reads is untouched. This
 * requires operands in ordinary memory, and may leave the thread an undo buffer to free.
 */
blasd_status task_execute(const struct task *task, struct blasd *b, int64_t *finished,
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
