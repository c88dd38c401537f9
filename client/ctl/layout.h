/* The files that come with blasctl, found from where it lies: in a build tree or under a prefix. */
#ifndef CLIENT_CTL_LAYOUT_H
#define CLIENT_CTL_LAYOUT_H

#include <limits.h>

#include "protocol/error.h"

#define PRELOAD_NAME "libblasd-preload.so"

blasd_status find_daemon_program(char path[PATH_MAX], struct error *err);
blasd_status find_preload_library(char path[PATH_MAX], struct error *err);

#endif
