/* The kernels and the built-in parameter files, which the build copies into the program. */
#ifndef DAEMON_UTIL_EMBEDDED_H
#define DAEMON_UTIL_EMBEDDED_H

struct embedded_file {
    const char *path; /* from the top of the source tree */
    const char *text; /* with its #include "..." lines expanded */
};

/* The last entry has a NULL path. */
extern const struct embedded_file embedded_files[];

#endif
