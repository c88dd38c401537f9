/* Where the daemon's socket is. */
#ifndef PROTOCOL_WIRE_ADDRESS_H
#define PROTOCOL_WIRE_ADDRESS_H

#include <limits.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "protocol/util/error.h"

#define MACHINE_SOCKET "/run/blasd/socket"

/* The value of BLASD_SOCKET, or NULL if it is unset or empty. */
const char *socket_from_environment(void);

/*
 * The user's own socket, in a folder that holds nothing else of anyone's. A process with an
 * allocation of GPUs has a socket for that allocation, and the result is then true.
 */
bool socket_of_user(char path[PATH_MAX]);

/* Creates the socket's folder if need be. The user's own must belong to the user alone. */
blasd_status socket_prepare_folder(const char *path, bool for_others, struct error *err);

/* Fails if the path is too long for a socket. */
blasd_status socket_address(const char *path, struct sockaddr_un *address, struct error *err);

#endif
