/*
 * Tests the routines beyond the standard BLAS, and half precision, against the model in model.h.
 *
 * usage: routines SEED [PRECISIONS [PATTERN]], such as "routines 7 sh '*gemm*'"
 */
#include <err.h>

#include "tests/extensions/model.h"

blasd *connection;
unsigned tested_precisions;

int main(int argc, char **argv)
{
    int failures;

    srandom(argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1);
    for (enum precision p = 0; p < PREC_COUNT; p++)
        if (argc < 3 || strstr(argv[2], precision_name(p)))
            tested_precisions |= 1U << p;
    if (argc > 3)
        cmocka_set_test_filter(argv[3]);
    if (blasd_connect(NULL, &connection))
        errx(EXIT_FAILURE, "%s", blasd_last_error(NULL));
    failures = test_half() + test_extras() + test_batches() + test_images();
    blasd_disconnect(connection);
    return failures > 0;
}
