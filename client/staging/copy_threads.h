/*
 * The threads that copy large transfers. One pool serves the whole process. A thread is started
 * when a transfer needs it, and ends after a second without work.
 */
#ifndef CLIENT_STAGING_COPY_THREADS_H
#define CLIENT_STAGING_COPY_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* How many threads should share the copying of this many bytes. */
int copy_thread_count(int64_t bytes);

/*
 * Runs `work` on the caller's thread, and on up to `size` - 1 of the pool's as they become free.
 * Returns when the caller's has returned and all that began have too. With `spin`, the pool's
 * threads then stay awake for a moment, in case another transfer follows.
 */
void copy_threads_run(int size, bool spin, void (*work)(void *), void *argument);

/* Ends the pool's idle threads now. */
void copy_threads_end_idle(void);

#endif
