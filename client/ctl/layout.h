/* Finds blasd and the preload library relative to blasctl, in a build tree or an installation. */
#ifndef CLIENT_CTL_LAYOUT_H
#define CLIENT_CTL_LAYOUT_H

#include <limits.h>

#include "protocol/util/error.h"

#define PRELOAD_NAME "libblasd-preload.so"

blasd_status find_daemon_program(char path[PATH_MAX], struct error *err);
blasd_status find_preload_library(char path[PATH_MAX], struct error *err);

#endif
