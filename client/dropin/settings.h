/* The environment variables, as they were at the process's first BLAS call. */
#ifndef CLIENT_DROPIN_SETTINGS_H
#define CLIENT_DROPIN_SETTINGS_H

#include <limits.h>

enum mode { MODE_AUTO, MODE_REQUIRE, MODE_OFF };
enum log_level { LOG_NOTHING, LOG_SUMMARY, LOG_CALLS };

struct settings {
    enum mode mode;
    enum log_level log;
    char host_blas[PATH_MAX]; /* empty if not given */
};

const struct settings *settings(void);

#endif
