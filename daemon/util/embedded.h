/* The kernels and the built-in parameter files, which the build copies into the program. */
#ifndef DAEMON_UTIL_EMBEDDED_H
#define DAEMON_UTIL_EMBEDDED_H

#include <string.h>

struct embedded_file {
    const char *path; /* from the top of the source tree */
    const char *text; /* with its #include "..." lines expanded */
};

/* The last entry has a NULL path. */
extern const struct embedded_file embedded_files[];

/* It must exist. */
static inline const struct embedded_file *embedded_file(const char *path)
{
    const struct embedded_file *file = embedded_files;

    while (strcmp(file->path, path) != 0)
        file++;
    return file;
}

#endif
