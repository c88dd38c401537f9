/* The test program's settings, and its tests. */
#ifndef TESTS_LAPACK_SUITES_H
#define TESTS_LAPACK_SUITES_H

#include "tests/lapack/spectra.h"

extern struct settings {
    struct limits limits;
    int64_t seed, first, cases;
    bool verbose;
    char **patterns;
} settings;

typedef void problem_test(struct problem *p);

/* Gives each routine that is selected and has a test its cases. Returns how many routines failed.
 */
int test_routines(problem_test *const tests[ROUTINE_COUNT]);

problem_test test_getrf, test_getrs, test_gesv, test_getri;
problem_test test_potrf, test_potrs, test_posv, test_potri;
problem_test test_trtrs, test_trtri;
problem_test test_geqrf, test_orgqr, test_ormqr, test_gels;
problem_test test_eigenproblem, test_svd, test_gelsd;

/* Each calls the problem's routine on the sample, whatever the problem's sizes, and checks it. */
typedef void sample_test(struct problem *p, struct sample sample);

sample_test check_eigenproblem, check_svd, check_gelsd;

problem_test try_spectral_faults;

int test_known_faults(void);
int test_invalid_arguments(void);
int test_device_factors(void);

#endif
