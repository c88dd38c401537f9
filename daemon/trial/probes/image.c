/* The probes of im2col and col2im. */
#include "daemon/trial/probes/exact.h"

static const struct probe_case image_checks[] = {
    { OP_IM2COL, 67, 131, 3, 0 },
    { OP_IM2COL, 3, 4211, 1, STRIDED | MISALIGNED },
    { OP_COL2IM, 67, 131, 3, STRIDED },
    { OP_COL2IM, 1, 1, 5, 0 },
    { 0 },
};

/* With 64 channels and a 3 by 3 kernel, each pixel fills 24 * 24 elements of the result. */
static struct probe_case image_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_IM2COL, edge / 24, edge / 24, 64 };
}

const struct probe_suite image_suite = {
    .checks = image_checks,
    .timed = image_timed,
    .expect = expect_definition,
    .compare = compare_exactly,
};
