/* The environment variables, as they were at the process's first BLAS call. */
#ifndef CLIENT_DROPIN_SETTINGS_H
#define CLIENT_DROPIN_SETTINGS_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "client/dropin/variables.h"

/* A product of order 128. Below it, even deciding would cost a visible share of the call. */
#define SMALL_SIZE ((uint64_t)1 << 21)

struct settings {
    _Atomic enum mode mode; /* the program may change it */
    enum log_level log;
    bool counts_all;          /* small calls too, for a summary */
    char host_blas[PATH_MAX]; /* empty if not given */
};

const struct settings *settings(void);

/* Calls of a smaller size jump straight to the host. */
static inline uint64_t settings_threshold(void)
{
    extern _Atomic uint64_t routing_threshold __attribute__((visibility("hidden")));

    return routing_threshold;
}

#endif
