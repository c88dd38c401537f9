/* Starting a daemon. Each of these returns once it answers, or has shown its log on stderr. */
#ifndef CLIENT_CTL_LAUNCH_H
#define CLIENT_CTL_LAUNCH_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "protocol/error.h"

/* Where a daemon that we start listens: BLASD_SOCKET, else the user's own socket. */
void socket_to_serve(char path[PATH_MAX]);

/*
 * Starts a daemon that outlives us, unless one answers at the socket; *started tells which. Of
 * many callers at once, one starts it. `options` are blasd's and end with NULL.
 */
blasd_status launch_daemon(const char *socket, char *const options[], bool *started,
                           struct error *err);

/* A daemon with a temporary folder of its own, which ends when the starting thread does. */
struct private_daemon {
    pid_t pid;
    char folder[32];
};

/*
 * Also points BLASD_SOCKET at it. Its program cache starts empty, unless `options` have a
 * --state-dir. They may be NULL.
 */
blasd_status private_daemon_start(struct private_daemon *daemon, char *const options[],
                                  struct error *err);

/* Waits for it to end, and removes its folder. Accepts all zeros. */
void private_daemon_stop(struct private_daemon *daemon);

#endif
