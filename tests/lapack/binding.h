/* Calls a routine by name, through the C API or in the reference LAPACK. */
#ifndef TESTS_LAPACK_BINDING_H
#define TESTS_LAPACK_BINDING_H

#include "tests/lapack/catalog.h"

struct arguments {
    int64_t integer[ARGUMENT_COUNT];
    double scalar[ARGUMENT_COUNT];
    void *address[OPERAND_END];
};

extern blasd *connection;

/* The calls that have succeeded, and how many of them had a size of 0. */
extern int64_t daemon_calls, empty_calls;

blasd_status call_daemon(enum routine routine, const struct precision *precision,
                         const struct arguments *arguments);

/* The matrices must be column-major, and there must be an INFO. */
void call_reference(enum routine routine, const struct precision *precision,
                    const struct arguments *arguments);

#endif
