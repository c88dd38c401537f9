/* Threads of ours within someone else's program. */
#ifndef CLIENT_UTIL_THREADS_H
#define CLIENT_UTIL_THREADS_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

/*
 * Starts a thread with the program's signals blocked. A `stack_bytes` of 0 means the default size.
 */
bool thread_start(pthread_t *thread, size_t stack_bytes, void *(*work)(void *), void *argument);

/*
 * Waits a moment until threads that have been told to end are gone, so that a single-threaded
 * program looks so again. Python warns of a fork otherwise. An id may still be 0, if its thread is
 * only starting.
 */
void threads_await_exit(const _Atomic pid_t *const ids[], int count);

#endif
