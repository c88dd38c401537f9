/* The serving process: opens the devices, and connects the server to the request handlers. */
#ifndef DAEMON_PROCESS_SERVE_H
#define DAEMON_PROCESS_SERVE_H

#include "daemon/process/options.h"

/* Serves on INHERITED_FD until told to stop. Returns the exit status. */
int serve(const struct options *options);

#endif
