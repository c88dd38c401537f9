/* cmocka, and allocation that cannot return NULL. */
#ifndef TESTS_CONFORMANCE_TESTING_H
#define TESTS_CONFORMANCE_TESTING_H

#include <err.h>
#include <stdlib.h>

#include "tests/testing.h"

static inline void *allocate(int64_t bytes)
{
    void *memory = malloc(bytes);

    if (!memory)
        err(EXIT_FAILURE, "allocating %lld bytes", (long long)bytes);
    return memory;
}

static inline void *duplicate(const void *memory, int64_t bytes)
{
    return memcpy(allocate(bytes), memory, bytes);
}

#endif
