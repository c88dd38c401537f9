/* Threads that share one copy, and live no longer than it does. */
#ifndef CLIENT_TEAM_H
#define CLIENT_TEAM_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* A thread that takes none of the program's signals. 0 bytes means the usual stack. */
bool thread_start(pthread_t *thread, size_t stack_bytes, void *(*work)(void *), void *argument);

/* How many threads should share the copying of this many bytes. */
int team_size(int64_t bytes);

/* Runs `work` on up to `size` threads, the caller's among them, and waits for them all. */
void team_run(int size, void *(*work)(void *), void *argument);

#endif
