/* The suites, and the settings from the command line that they share. */
#ifndef TESTS_CONFORMANCE_SUITES_H
#define TESTS_CONFORMANCE_SUITES_H

#include "tests/conformance/draw.h"
#include "tests/conformance/entry.h"

extern struct settings {
    struct entry entry;
    struct limits limits;
    int64_t seed, first, cases;
    bool verbose;
    char **patterns; /* ends with NULL */
} settings;

/*
 * Runs `test` once for each routine that the patterns select and that `applies`, if it is not NULL,
 * accepts. The routine is the test's cmocka state.
 */
int test_routines(void (*test)(void **state), bool (*applies)(const struct routine *routine));

/* Each returns how many of its tests failed. */
int test_properties(void);
int test_equal_rows(void);
int test_far_strides(void);
int test_known_faults(void);
int test_rotation_generators(void);
int test_huge_arrays(void);

#endif
