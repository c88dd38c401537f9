/* The daemon's command line. */
#ifndef DAEMON_OPTIONS_H
#define DAEMON_OPTIONS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "daemon/device/device.h"

/* How the supervisor runs the serving process. */
#define SERVE_OPTION "--serve"

struct options {
    char socket[PATH_MAX];
    char state_dir[PATH_MAX - 64];    /* leaves room for the names within it */
    const char *devices[MAX_DEVICES]; /* indices, or parts of names; none means all */
    int device_count;
    int64_t cache_bytes;
    int64_t max_connections;
    int64_t trial_seconds;
    bool staged;
    bool serve;
};

/* Exits after --help or --version, or with status 2 on a mistake. */
void options_parse(int argc, char **argv, struct options *options);

#endif
