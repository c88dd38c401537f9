#include <unistd.h>

#include "tests/unit/api/support.h"

int main(void)
{
    if (!getenv("BLASD_TEST_CACHE")) {
        print_error("api.sh runs this, with a daemon that it may kill\n");
        return EXIT_FAILURE;
    }
    alarm(600); /* a call that waits when it must not would otherwise hang */
    return test_arguments() + test_memory() + test_named() + test_processes() > 0;
}
