/* Calls any routine by name, in any of the conventions in which BLAS libraries offer it. */
#ifndef TESTS_CONFORMANCE_BINDING_H
#define TESTS_CONFORMANCE_BINDING_H

#include "tests/conformance/problem.h"

enum convention { FORTRAN, CBLAS, C_API };

struct binding {
    enum convention convention;
    int integer_bits;
    bool as_f2c; /* a function returns a float as a double, and stores a complex value */
    const char *prefix, *suffix; /* around the BLAS name */
    void *library;               /* from dlopen */
    void *connection;            /* for the C API */
};

/* Exits if the library lacks the name. */
void (*binding_find(const struct binding *binding, const char *name))(void);

/*
 * Makes the problem's call on the arrays at `address`. However a result comes back, it is stored
 * as the C API stores it. Returns the C API's status, or else BLASD_OK.
 */
blasd_status binding_call(const struct binding *binding, const struct problem *p,
                          void *const address[ARGUMENT_COUNT]);

#endif
