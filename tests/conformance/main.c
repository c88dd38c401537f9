/*
 * The conformance program. It compares one "entry" (a way of calling blasd) with the reference
 * BLAS.
 */
#include <getopt.h>
#include <inttypes.h>

#include "tests/conformance/command_line.h"
#include "tests/conformance/suites.h"
#include "tests/conformance/testing.h"

static const char usage[] =
    "usage: conformance [OPTION...] SUITE ENTRY [PATTERN...]\n"
    "\n"
    "  SUITE            properties  random calls\n"
    "                   far         random calls that reach past element 2^31 by strides\n"
    "                   rows        random products in which all rows are equal\n"
    "                   faults      what other libraries got wrong\n"
    "                   rotg        the routines that make rotations\n"
    "                   huge        arrays of over 2^31 elements; needs 8 GiB on the device\n"
    "  ENTRY            the way in; --entries lists them\n"
    "  PATTERN          routines to test, such as '[sd]gemm' (default: all)\n"
    "\n"
    "  --libraries DIR  where libblas.so.3 and libblasd-preload.so are (default: .)\n"
    "  --seed N         (default: 1)\n"
    "  --cases N        for each routine (default: 16)\n"
    "  --first N        the first case's number (default: 0)\n"
    "  --size N         the longest side of a matrix (default: 100)\n"
    "  --least N        the shortest, apart from empty and thin ones (default: 0)\n"
    "  --length N       the longest level 1 vector (default: the size squared)\n"
    "  --work N         the most multiplications in a level 3 call (default: 10^8)\n"
    "  --nonfinite      put NaNs or infinities into every case, not one in four\n"
    "  --verbose        print each random call before making it\n"
    "\n"
    "REFERENCE_BLAS names the reference library. The last line of output is the least and the\n"
    "most by which the daemon's count of calls must have risen.\n";

static const struct suite suites[] = {
    { "properties", test_properties }, { "far", test_far_strides },
    { "faults", test_known_faults },   { "rotg", test_rotation_generators },
    { "huge", test_huge_arrays },      { "rows", test_equal_rows },
};

struct settings settings = { .limits = { .size = 100, .work = 100000000 }, .seed = 1, .cases = 16 };

int test_routines(void (*test)(void **state), bool (*applies)(const struct routine *routine))
{
    struct CMUnitTest tests[MAX_ROUTINES];
    size_t known, count = 0;
    const struct routine *routines = catalog(&known);

    for (const struct routine *r = routines; r < routines + known; r++)
        if (is_selected(settings.patterns, r->name) && (!applies || applies(r)))
            tests[count++] = (struct CMUnitTest){ r->name, test, NULL, NULL, (void *)r };
    if (count == 0)
        errx(2, "no routine of this suite matches");
    return _cmocka_run_group_tests(settings.entry.name, tests, count, NULL, NULL);
}

/* Returns the libraries' folder. */
static const char *parse_options(int argc, char **argv)
{
    /* The options that take a number come first, in the order of `numbers`. */
    static const struct option options[] = {
        { "seed", required_argument, NULL, '#' },
        { "cases", required_argument, NULL, '#' },
        { "first", required_argument, NULL, '#' },
        { "size", required_argument, NULL, '#' },
        { "least", required_argument, NULL, '#' },
        { "length", required_argument, NULL, '#' },
        { "work", required_argument, NULL, '#' },
        { "libraries", required_argument, NULL, 'l' },
        { "verbose", no_argument, NULL, 'v' },
        { "entries", no_argument, NULL, 'e' },
        { "help", no_argument, NULL, 'h' },
        { "nonfinite", no_argument, NULL, 'n' },
        { 0 },
    };
    struct limits *limits = &settings.limits;
    int64_t *const numbers[] = { &settings.seed, &settings.cases, &settings.first, &limits->size,
                                 &limits->least, &limits->length, &limits->work };
    const char *folder = ".";

    for (int option, index; (option = getopt_long(argc, argv, "", options, &index)) != -1;) {
        switch (option) {
        case '#':
            *numbers[index] = parse_number(optarg);
            break;
        case 'l':
            folder = optarg;
            break;
        case 'n':
            limits->nonfinite = true;
            break;
        case 'v':
            settings.verbose = true;
            break;
        case 'e':
            entry_print_names(stdout);
            exit(EXIT_SUCCESS);
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        default:
            exit(2);
        }
    }
    if (limits->length == 0)
        limits->length = limits->size * limits->size;
    if (limits->size < max64(1, limits->least))
        errx(2, "--size is too small");
    return folder;
}

int main(int argc, char **argv)
{
    const char *folder = parse_options(argc, argv);
    struct entry *entry = &settings.entry;

    if (argc - optind < 2)
        errx(2, "give a suite and an entry; see --help");
    const struct suite *suite = find_suite(suites, COUNT(suites), argv[optind]);

    /* Keeps our lines in order with cmocka's, and keeps them if the product crashes. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    setenv("BLASD_MODE", "require", true);
    *entry = entry_open(argv[optind + 1], folder);
    settings.patterns = &argv[optind + 2];

    const int failed = suite->run();

    entry_close(entry);
    if (failed)
        print_how_to_repeat(settings.seed, argc, argv);
    printf("%" PRId64 " %" PRId64 "\n", entry->calls - entry->idle_calls, entry->calls);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
