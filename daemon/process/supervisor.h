/* Holds the socket, and starts the serving process again whenever it dies. Never loads a driver. */
#ifndef DAEMON_PROCESS_SUPERVISOR_H
#define DAEMON_PROCESS_SUPERVISOR_H

#include "daemon/process/options.h"

/* Returns the daemon's exit status. */
int supervise(const struct options *options, int argc, char **argv);

#endif
