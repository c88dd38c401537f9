/* Everything that determines one compiled program, given the device. */
#ifndef DAEMON_PROGRAM_PROGRAM_KEY_H
#define DAEMON_PROGRAM_PROGRAM_KEY_H

#include <stddef.h>

#include "daemon/params/family.h"

/* Has no pointers and no padding: compare it with memcmp, or send it to the trial process. */
struct program_key {
    enum family_id family;
    enum precision precision;
    unsigned variant; /* bit i sets the family's variants[i] */
    struct tuning tuning;
};

enum { PROGRAM_TEXT_SIZE = 512 };

/* The source for the driver, preprocessed if PREPROCESS is set. The caller frees *out. */
blasd_status program_key_source(const struct program_key *key, const struct device_info *device,
                                char **out, struct error *err);

/* The precision, IS_CPU, NVIDIA_SM, the parameters and the variants, as -D options. */
void program_key_options(const struct program_key *key, const struct device_info *device,
                         char options[PROGRAM_TEXT_SIZE]);

/* The device, driver, options and source as one text, for the caller to free; or NULL. */
char *program_cache_key_text(const struct program_key *key, const struct device_info *device);

/* "gemm_cpu d MV=4 NR=6 ...", for people. */
void program_key_describe(const struct program_key *key, char text[PROGRAM_TEXT_SIZE]);

#endif
