/* The first stage: C's own preprocessing. */
#ifndef DAEMON_PROGRAM_PREPROCESS_DIRECTIVES_H
#define DAEMON_PROGRAM_PREPROCESS_DIRECTIVES_H

#include "daemon/program/preprocess/pass.h"

/* As for preprocess. The result has pragmas but no other directives, and a TOKEN_END closes it. */
struct tokens resolve_directives(struct pass *pass, const char *name, const char *source,
                                 size_t size, const char *options);

#endif
