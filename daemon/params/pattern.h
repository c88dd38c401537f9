/* Which devices a set of values is meant for. */
#ifndef DAEMON_PARAMS_PATTERN_H
#define DAEMON_PARAMS_PATTERN_H

#include "daemon/device/info.h"

/* The properties by which a pattern can name a device, from the least specific to the most. */
enum trait { TRAIT_TYPE, TRAIT_VENDOR, TRAIT_ARCHITECTURE, TRAIT_NAME, TRAIT_ID, TRAIT_COUNT };

enum { TRAIT_SIZE = 2 * INFO_TEXT_SIZE };

/* A trait that is NULL fits every device. The texts are borrowed; see file_add_set. */
struct pattern {
    const char *trait[TRAIT_COUNT];
};

struct device_traits {
    char trait[TRAIT_COUNT][TRAIT_SIZE];
};

/* As files spell them; terminated by NULL. */
extern const char *const trait_names[TRAIT_COUNT + 1];

void traits_of_device(const struct device_info *device, struct device_traits *out);

/*
 * 0 if the pattern does not fit the device; else the more specific, the higher. Case and
 * punctuation do not count. An identifier includes the driver's version. So if the pattern also has
 * a name, the identifier only raises the rank, and the values still apply after a driver update.
 */
int pattern_fit(const struct pattern *pattern, const struct device_traits *device);

/* `name "Tesla K40m", type "gpu"`, for people. */
void pattern_describe(const struct pattern *pattern, char text[TRAIT_SIZE]);

/* Every Adreno has the same name, and tells its model in a version string. "" for other text. */
const char *adreno_model(const char *version);

/* Turns all but ASCII letters and digits into underscores. */
void underscore(char *text);

#endif
