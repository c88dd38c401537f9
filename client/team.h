/* Threads that share one copy, and live no longer than it does. */
#ifndef CLIENT_TEAM_H
#define CLIENT_TEAM_H

#include <stdint.h>

/* How many threads should share the copying of this many bytes. */
int team_size(int64_t bytes);

/* Runs `work` on up to `size` threads, the caller's among them, and waits for them all. */
void team_run(int size, void *(*work)(void *), void *argument);

#endif
