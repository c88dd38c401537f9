/* A function that runs on a stack of its own, so that it can pause and be resumed on one thread. */
#ifndef DAEMON_EXEC_COROUTINE_H
#define DAEMON_EXEC_COROUTINE_H

#include <stdbool.h>
#include <ucontext.h>

#include "protocol/util/error.h"

/* All zeros is one that has not been started. It must not move while it is running. */
struct coroutine {
    bool running; /* started, and not yet returned */
    void (*body)(struct coroutine *coroutine);
    void *stack;
    ucontext_t own, caller;
};

/* Prepares to run `body` at the next resume. It reuses the stack of an earlier start. */
blasd_status coroutine_start(struct coroutine *coroutine, void (*body)(struct coroutine *),
                             struct error *err);

/* Runs the body until it yields or returns. */
void coroutine_resume(struct coroutine *coroutine);

/* For the body: makes coroutine_resume return. */
void coroutine_yield(struct coroutine *coroutine);

/* It must not be running. */
void coroutine_release(struct coroutine *coroutine);

#endif
