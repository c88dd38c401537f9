/*
 * The serving process's file descriptors. The highest numbers that its limit allows are a reserve,
 * which clients cannot hold. The daemon needs them briefly, to compile, save files and map memory.
 */
#ifndef DAEMON_SERVER_DESCRIPTORS_H
#define DAEMON_SERVER_DESCRIPTORS_H

#include <stdbool.h>
#include <sys/socket.h>

#include "protocol/util/error.h"

/* Raises the limit as far as it goes. */
void descriptors_allow_many(void);

/* The kernel gives the lowest free number, so if this is true, only the reserve was left. */
bool descriptor_is_reserved(int fd);

/* Sets the error which says that the daemon is out of descriptors, and returns its status. */
blasd_status descriptors_exhausted(struct error *err);

enum { MAX_PENDING_FDS = 8 };

/* Descriptors that a client has sent and that no request has yet claimed, the oldest first. */
struct pending_fds {
    int fds[MAX_PENDING_FDS]; /* -1 for one that the daemon had no room for */
    int count;
};

/* Like recv. Sets *surplus if more descriptors came than may be pending; those are closed. */
ssize_t pending_receive(struct pending_fds *pending, int socket, struct iovec space, bool *surplus);

/* Takes the oldest, for the caller to close. */
blasd_status pending_claim(struct pending_fds *pending, int *fd, struct error *err);

/* Closes those that lie in the reserve. Their requests will fail. */
void pending_vacate_reserve(struct pending_fds *pending);

void pending_release(struct pending_fds *pending);

#endif
