/* cmocka, and allocation and loading that cannot return NULL. */
#ifndef TESTS_CONFORMANCE_TESTING_H
#define TESTS_CONFORMANCE_TESTING_H

#include <dlfcn.h>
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

/* Loads a library so that its symbols neither replace another's nor are replaced. Exits if not. */
static inline void *load_privately(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);

    if (!library)
        errx(EXIT_FAILURE, "%s", dlerror());
    return library;
}

#endif
