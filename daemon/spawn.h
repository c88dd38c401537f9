/* The supervisor, the serving process and the trial process are one executable. */
#ifndef DAEMON_SPAWN_H
#define DAEMON_SPAWN_H

#include <signal.h>
#include <sys/types.h>

#include "protocol/error.h"

/* Where a child finds the descriptor that it was given. */
enum { INHERITED_FD = 3 };

/* Executes this program afresh, since OpenCL does not survive a fork. */
blasd_status spawn_self(char *const argv[], int fd, pid_t *pid, struct error *err);

/* For the child to call first: it is to die with its parent, and to keep the descriptor. */
void spawned_begin(const char *name);

/* A child sends this to its parent when it has started. Any other parent would ignore it. */
#define READY_SIGNAL SIGURG
void spawned_ready(void);

enum spawned_event { SPAWNED_READY, SPAWNED_ENDED, SPAWNED_LATE, SPAWNED_INTERRUPTED };

/*
 * For a parent that blocks READY_SIGNAL, SIGCHLD, SIGTERM and SIGINT. The last two interrupt it,
 * and stay pending. It does not reap the child, nor count the time for which we are stopped.
 */
enum spawned_event spawned_await(pid_t child, double seconds);

/* Reaps it too, unless it is stuck in a driver's kernel module. */
void spawned_kill(pid_t child);

/* "was killed by signal 11 (Segmentation fault)", or "exited with status 1". */
void describe_exit(int wait_status, char *text, size_t size);

#endif
