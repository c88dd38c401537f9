/* Holds the socket, and starts the serving process again whenever it dies. Never loads a driver. */
#ifndef DAEMON_SERVER_SUPERVISOR_H
#define DAEMON_SERVER_SUPERVISOR_H

#include "daemon/options.h"

/* The serving process exits with 0 when told to stop, and with these otherwise. */
enum { EXIT_CANNOT_START = 78, EXIT_RESTART = 75 };

/* Returns the daemon's exit status. */
int supervise(const struct options *options, int argc, char **argv);

#endif
