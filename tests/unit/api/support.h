/*
 * What the tests of the C API share. Any thread may use the functions, but only the main thread may
 * use the assertions.
 */
#ifndef TESTS_UNIT_API_SUPPORT_H
#define TESTS_UNIT_API_SUPPORT_H

#include <blasd.h>
#include <stdbool.h>
#include <stdlib.h>

#include "protocol/util/util.h"
#include "tests/testing.h"

/* Each runs the tests of its file, and returns how many failed. */
int test_arguments(void);
int test_memory(void);
int test_named(void);
int test_processes(void);

/* A test whose *state is a new connection. */
#define CONNECTED_TEST(name) cmocka_unit_test_setup_teardown(name, connect_state, disconnect_state)
int connect_state(void **state);
int disconnect_state(void **state);

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != BLASD_OK)                                                                    \
            fail_msg("%s: %s", #call, blasd_last_error(NULL));                                     \
    } while (0)

#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        assert_int_equal(call, BLASD_INVALID_ARGUMENT);                                            \
        assert_contains(blasd_last_error(NULL), words);                                            \
    } while (0)

/* The third kind of memory, beside BLASD_SHARED and BLASD_DEVICE. */
enum { ORDINARY = 0, KIND_COUNT = 3 };

/* These two end the program on failure. */
double *new_doubles(blasd *b, int kind, int64_t count);
void free_doubles(blasd *b, int kind, double *memory);

/* C = A B + C, for square matrices. */
blasd_status add_product(blasd *b, int64_t n, const double *a, const double *x, double *c,
                         int64_t ld);

/*
 * Multiplies sub-matrices of arrays in these kinds of memory. Returns whether the result is exact
 * and all around it is unchanged. The seed varies the contents.
 */
bool multiplies_right(blasd *b, int64_t n, const int kinds[3], int seed);

/* A number from `blasctl status`. */
int64_t status_of(const char *field);

/* Whether it has that value within ten seconds. */
bool status_reaches(const char *field, int64_t value);

#endif
