/* The environment in which a program's BLAS calls come to us. */
#ifndef CLIENT_CTL_PRELOAD_H
#define CLIENT_CTL_PRELOAD_H

#include <stdbool.h>

#include "protocol/util/error.h"

/* Sets the variables for the programs that we execute from now on. */
blasd_status preload_arrange(const char *program, bool reference_lapack, struct error *err);

/* Exits as a shell would if the program cannot be executed. */
_Noreturn void execute(char **argv);

#endif
