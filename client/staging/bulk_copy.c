/*
 * Copies with non-temporal stores. memcpy uses those only if a single call is large. It would treat
 * one chunk of a large matrix as worth caching, and read each cache line before overwriting it.
 */
#include "client/staging/bulk_copy.h"

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

enum { LINE = 64, STEP = 2 * LINE, PAGE = 4096 };

/* A core keeps more loads in flight if it reads from several pages by turns. */
enum { BLOCK = 4 * PAGE };

/* Below this, the lines at the two ends and the fence cost more than is saved. */
enum { LEAST_BYTES = 2048 };

static inline void copy_step(char *to, const char *from)
{
    for (size_t i = 0; i < STEP; i += LINE)
        __builtin_prefetch(from + i + BLOCK, 0, 2);
#pragma GCC unroll 8
    for (size_t i = 0; i < STEP; i += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
}

void bulk_copy(void *to, const void *from, size_t bytes)
{
    size_t done = bytes < LEAST_BYTES ? bytes : -(uintptr_t)to % LINE;

    memcpy(to, from, done);
    if (done == bytes)
        return;
    for (; bytes - done >= BLOCK; done += BLOCK)
        for (size_t first = done; first < done + PAGE; first += STEP)
            for (size_t at = first; at < done + BLOCK; at += PAGE)
                copy_step((char *)to + at, (const char *)from + at);
    for (; bytes - done >= STEP; done += STEP)
        copy_step((char *)to + done, (const char *)from + done);
    _mm_sfence();
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
}

#else

void bulk_copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

#endif
