/* The values in force on one device. Plain data, so that it can be copied to another process. */
#ifndef DAEMON_PARAMS_PARAMS_H
#define DAEMON_PARAMS_PARAMS_H

#include "daemon/params/family.h"

enum size_class { SIZE_SMALL, SIZE_MEDIUM, SIZE_LARGE, SIZE_CLASS_COUNT };

/* The largest small and medium problems, in elements of GEMM's C or of the largest operand. */
enum { SMALL_ELEMENTS = 640 * 640, MEDIUM_ELEMENTS = 1600 * 1600 };

struct params {
    struct tuning tuning[FAMILY_COUNT][PREC_COUNT][SIZE_CLASS_COUNT];
};

static inline enum size_class size_class_of(double elements)
{
    return elements <= SMALL_ELEMENTS    ? SIZE_SMALL
           : elements <= MEDIUM_ELEMENTS ? SIZE_MEDIUM
                                         : SIZE_LARGE;
}

/* The built-in values: for each, the most specific default that fits the device. */
blasd_status params_built_in(const struct device_info *device, struct params *out,
                             struct error *err);

#endif
