/* blasd's own JSON format, as docs/parameters.md describes it. */
#ifndef DAEMON_PARAMS_NATIVE_H
#define DAEMON_PARAMS_NATIVE_H

#include "daemon/params/file.h"

/* Raised only for a change that an older reader would misread. Every version stays readable. */
enum { NATIVE_VERSION = 1 };

blasd_status native_read(struct param_file *file, json_t *root, struct error *err);

/* The document that native_read turns back into the file's sets. */
json_t *native_write(const struct param_file *file);

/* Prints a document of these sets, one to a line. */
void native_print(FILE *out, const json_t *sets);

#endif
