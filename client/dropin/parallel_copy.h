/* Divides one strided copy of a few microseconds among threads. */
#ifndef CLIENT_DROPIN_PARALLEL_COPY_H
#define CLIENT_DROPIN_PARALLEL_COPY_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_COPY_PARTS = 8 };

struct strided_copy {
    const char *from;
    char *to;
    int64_t from_step, to_step; /* in bytes */
    int64_t count, element;     /* an element has 4, 8 or 16 bytes */
};

/*
 * The two sides must not overlap. Returns false, having done nothing, if another thread is in here.
 * The threads that it starts spin for the next call, and end if none comes at once.
 */
bool parallel_copy(const struct strided_copy *copy, int parts);

/* Waits until no thread is writing on behalf of this one. */
void parallel_copy_before_jump(void);

#endif
