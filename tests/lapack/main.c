/* Tests LAPACK's routines through the C API, against the reference LAPACK. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "protocol/util/util.h"
#include "tests/conformance/command_line.h"
#include "tests/lapack/binding.h"
#include "tests/lapack/suites.h"
#include "tests/lapack/verify.h"

static const char usage[] =
    "usage: lapack [OPTION...] SUITE [PATTERN...]\n"
    "\n"
    "  SUITE        properties  random calls\n"
    "               faults      what other libraries got wrong, alone and inside a larger matrix\n"
    "               arguments   invalid arguments\n"
    "               device      factors that stay on the device\n"
    "  PATTERN      routines to test, such as '[sd]getr?' (default: all)\n"
    "\n"
    "  --seed N     (default: 1)\n"
    "  --cases N    for each routine; 16 in a row have every kind of data (default: 24)\n"
    "  --first N    the first case's number (default: 0)\n"
    "  --size N     the longest side of a matrix (default: 100)\n"
    "  --least N    about the shortest, apart from empty and thin ones (default: 0)\n"
    "  --length N   the longest side of a tall or wide matrix (default: the size)\n"
    "  --verbose    print each random call before making it\n"
    "\n"
    "REFERENCE_BLAS names the reference BLAS. LAPACK_DIR names the reference LAPACK's folder, if\n"
    "it is not " REFERENCE_LAPACK_DIR ". The last line of output is the least and the\n"
    "most by which the daemon's count of calls must have risen, and the largest error ratio.\n";

struct settings settings = { .limits.size = 100, .seed = 1, .cases = 24 };

struct routine_test {
    char name[NAME_SIZE];
    enum routine routine;
    const struct precision *precision;
    problem_test *test;
    int64_t case_number; /* the one under way */
};

static struct problem problem_of(const struct routine_test *t)
{
    return draw_problem(t->routine, t->precision, settings.seed, t->case_number, &settings.limits);
}

static void print_case(const struct routine_test *t)
{
    const struct problem p = problem_of(t);

    printf("case %" PRId64 ": ", t->case_number);
    problem_print(&p);
}

static void run_cases(void **state)
{
    struct routine_test *t = *state;

    for (; t->case_number < settings.first + settings.cases; t->case_number++) {
        struct problem p = problem_of(t);

        if (settings.verbose)
            print_case(t);
        t->test(&p);
        free_matrices();
    }
}

static int name_failed_case(void **state)
{
    const struct routine_test *t = *state;

    if (t->case_number < settings.first + settings.cases)
        print_case(t);
    free_matrices();
    return 0;
}

int test_routines(problem_test *const tests[ROUTINE_COUNT])
{
    struct routine_test states[PRECISION_COUNT * ROUTINE_COUNT];
    struct CMUnitTest units[COUNT(states)];
    size_t count = 0;

    for (const struct precision *p = precisions; p < precisions + PRECISION_COUNT; p++) {
        for (enum routine r = 0; r < ROUTINE_COUNT; r++) {
            struct routine_test *t = &states[count];

            *t = (struct routine_test){ "", r, p, tests[r], settings.first };
            routine_name(r, p, t->name);
            if (t->test && is_selected(settings.patterns, t->name))
                units[count++] =
                    (struct CMUnitTest){ t->name, run_cases, NULL, name_failed_case, t };
        }
    }
    if (count == 0)
        errx(2, "no routine of this suite matches");
    return _cmocka_run_group_tests("lapack", units, count, NULL, NULL);
}

static int test_properties(void)
{
    static problem_test *const tests[ROUTINE_COUNT] = {
        [GETRF] = test_getrf,       [GETRS] = test_getrs,        [GESV] = test_gesv,
        [GETRI] = test_getri,       [POTRF] = test_potrf,        [POTRS] = test_potrs,
        [POSV] = test_posv,         [POTRI] = test_potri,        [TRTRS] = test_trtrs,
        [TRTRI] = test_trtri,       [GEQRF] = test_geqrf,        [ORGQR] = test_orgqr,
        [ORMQR] = test_ormqr,       [GELS] = test_gels,          [SYEVD] = test_eigenproblem,
        [SYEV] = test_eigenproblem, [SYEVR] = test_eigenproblem, [SYGVD] = test_eigenproblem,
        [SYGV] = test_eigenproblem, [GESDD] = test_svd,          [GESVD] = test_svd,
        [GELSD] = test_gelsd,
    };

    return test_routines(tests);
}

static const struct suite suites[] = {
    { "properties", test_properties },
    { "faults", test_known_faults },
    { "arguments", test_invalid_arguments },
    { "device", test_device_factors },
};

static void parse_options(int argc, char **argv)
{
    /* The options that take a number come first, in the order of `numbers`. */
    static const struct option options[] = {
        { "seed", required_argument, NULL, '#' },
        { "cases", required_argument, NULL, '#' },
        { "first", required_argument, NULL, '#' },
        { "size", required_argument, NULL, '#' },
        { "least", required_argument, NULL, '#' },
        { "length", required_argument, NULL, '#' },
        { "verbose", no_argument, NULL, 'v' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    struct limits *limits = &settings.limits;
    int64_t *const numbers[] = { &settings.seed, &settings.cases, &settings.first,
                                 &limits->size,  &limits->least,  &limits->length };

    for (int option, index; (option = getopt_long(argc, argv, "", options, &index)) != -1;) {
        switch (option) {
        case '#':
            *numbers[index] = parse_number(optarg);
            break;
        case 'v':
            settings.verbose = true;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        default:
            exit(2);
        }
    }
    if (limits->size < max64(1, limits->least))
        errx(2, "--size is too small");
}

int main(int argc, char **argv)
{
    parse_options(argc, argv);
    if (optind == argc)
        errx(2, "give a suite; see --help");

    const struct suite *suite = find_suite(suites, COUNT(suites), argv[optind]);

    /* Keeps our lines in order with cmocka's, and keeps them if the product crashes. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    settings.patterns = &argv[optind + 1];
    if (blasd_connect(NULL, &connection))
        errx(EXIT_FAILURE, "%s", blasd_last_error(NULL));

    const int failed = suite->run();

    blasd_disconnect(connection);
    if (failed)
        print_how_to_repeat(settings.seed, argc, argv);
    printf("%" PRId64 " %" PRId64 " %.2Lf\n", daemon_calls - empty_calls, daemon_calls,
           worst_ratio);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
