/*
 * Controls when malloc returns freed memory to the system. Serving is faster if malloc keeps some.
 * But a reload briefly needs a lot, on any thread of the pool, and each thread's heap would stay at
 * its peak size.
 */
#ifndef DAEMON_UTIL_HEAP_H
#define DAEMON_UTIL_HEAP_H

/* From now on, freed memory goes back at once. */
void heap_begin_trimming(void);

/* Returns all that is free, and then lets malloc keep as much as it would by default. */
void heap_end_trimming(void);

#endif
