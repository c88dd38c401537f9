/* Cleaning up after a call that the program leaves without returning. */
#ifndef CLIENT_DROPIN_GUARD_H
#define CLIENT_DROPIN_GUARD_H

/*
 * Runs `work`. If the thread leaves it by longjmp, an exception or cancellation, `cleanup` runs
 * first, while the stack is still whole. That may be inside a signal handler that interrupted
 * `work` at any instruction, and it may happen twice.
 */
void guard_run(void (*work)(void *), void (*cleanup)(void *), void *argument);

#endif
