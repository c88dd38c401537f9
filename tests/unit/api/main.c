/* Runs the tests of the C API. api.sh starts it. */
#include <unistd.h>

#include "tests/unit/api/support.h"

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv)
{
    if (!getenv("BLASD_TEST_CACHE")) {
        print_error("api.sh runs this, with a daemon that it may kill\n");
        return EXIT_FAILURE;
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    alarm(600); /* a call that waits when it must not would otherwise hang */
    return test_arguments() + test_memory() + test_named() + test_processes() > 0;
}
