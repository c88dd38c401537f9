/* Starting a daemon. These return once the daemon answers, or after copying its log to stderr. */
#ifndef CLIENT_CTL_LAUNCH_H
#define CLIENT_CTL_LAUNCH_H

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "protocol/util/error.h"

/* Makes a relative path absolute, unless the result would have `size` bytes or more. */
void make_absolute(const char *path, size_t size, char out[PATH_MAX]);

/* Where a daemon that we start listens: BLASD_SOCKET, else the user's own socket. */
void socket_to_serve(char path[PATH_MAX]);

/*
 * Starts a daemon that outlives us, unless one answers at the socket; *started tells which. Of
 * many callers at once, one starts it. `options` are blasd's and end with NULL. `inherited` is from
 * reset_inheritance. Unless the socket's path is relative, the daemon and we move to the root
 * folder.
 */
blasd_status launch_daemon(const char *socket, char *const options[], const json_t *inherited,
                           bool *started, struct error *err);

/* A daemon with a temporary folder of its own, which ends when the starting thread does. */
struct private_daemon {
    pid_t pid;
    char folder[32];
};

/*
 * Starts the daemon, and sets BLASD_SOCKET to its socket. Its program cache starts empty, unless
 * `options` include --state-dir. `options` may be NULL.
 */
blasd_status private_daemon_start(struct private_daemon *daemon, char *const options[],
                                  struct error *err);

/* Stops the daemon, waits for it, and removes its folder. Accepts a struct of all zeros. */
void private_daemon_stop(struct private_daemon *daemon);

#endif
