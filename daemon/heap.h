/*
 * When malloc returns freed memory to the system. Serving is faster if it keeps some. But a reload
 * takes far more than it keeps, on any of the pool's threads, and each thread's heap would keep its
 * own peak.
 */
#ifndef DAEMON_HEAP_H
#define DAEMON_HEAP_H

/* From now on, freed memory goes back at once. */
void heap_begin_trimming(void);

/* Returns all that is free, and then lets malloc keep as much as it would by default. */
void heap_end_trimming(void);

#endif
