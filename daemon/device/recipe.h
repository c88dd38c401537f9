/* Everything that determines one compiled program, given the device. */
#ifndef DAEMON_DEVICE_RECIPE_H
#define DAEMON_DEVICE_RECIPE_H

#include <stddef.h>

#include "daemon/params/family.h"

/* Has no pointers and no padding: compare it with memcmp, or send it to the trial process. */
struct recipe {
    enum family_id family;
    enum precision precision;
    unsigned variant; /* bit i sets the family's variants[i] */
    struct tuning tuning;
};

enum { RECIPE_TEXT_SIZE = 512 };

/* What the driver is given: preprocessed, if the values say so. The caller frees *out. */
blasd_status recipe_text(const struct recipe *recipe, const struct device_info *device, char **out,
                         struct error *err);

/* The precision, IS_CPU, NVIDIA_SM, the parameters and the variants, as -D options. */
void recipe_options(const struct recipe *recipe, const struct device_info *device,
                    char options[RECIPE_TEXT_SIZE]);

/* The device, driver, options and source as one text, for the caller to free; or NULL. */
char *recipe_key(const struct recipe *recipe, const struct device_info *device);

/* "gemm_cpu d MV=4 NR=6 ...", for people. */
void recipe_describe(const struct recipe *recipe, char text[RECIPE_TEXT_SIZE]);

#endif
