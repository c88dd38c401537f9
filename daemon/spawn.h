/* The supervisor, the serving process and the trial process are one executable. */
#ifndef DAEMON_SPAWN_H
#define DAEMON_SPAWN_H

#include <sys/types.h>

#include "protocol/error.h"

/* Where a child finds the descriptor that it was given. */
enum { INHERITED_FD = 3 };

/* Executes this program afresh, since OpenCL does not survive a fork. */
blasd_status spawn_self(char *const argv[], int fd, pid_t *pid, struct error *err);

/* For the child to call first: it is to die with its parent, and to keep the descriptor. */
void spawned_begin(const char *name);

/* "was killed by signal 11 (Segmentation fault)", or "exited with status 1". */
void describe_exit(int wait_status, char *text, size_t size);

#endif
