#include "daemon/util/heap.h"

#include <malloc.h>

/* glibc's initial mmap threshold, and the highest to which it would raise that by itself. */
enum { LEAST_THRESHOLD = 128 << 10, HIGHEST_THRESHOLD = 32 << 20 };

void heap_begin_trimming(void)
{
    mallopt(M_MMAP_THRESHOLD, LEAST_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, LEAST_THRESHOLD);
}

void heap_end_trimming(void)
{
    malloc_trim(0);
    mallopt(M_MMAP_THRESHOLD, HIGHEST_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, 2 * HIGHEST_THRESHOLD);
}
