/* The supervisor, the serving process and the trial process are one executable. */
#ifndef DAEMON_UTIL_SPAWN_H
#define DAEMON_UTIL_SPAWN_H

#include <signal.h>
#include <sys/types.h>

#include "protocol/util/error.h"

/* The serving process exits with 0 when told to stop, and with one of these otherwise. */
enum { EXIT_CANNOT_START = 78, EXIT_RESTART = 75 };

/* Where a child finds the descriptor that it was given. */
enum { INHERITED_FD = 3 };

/* Executes this program afresh, since OpenCL does not survive a fork. */
blasd_status spawn_self(char *const argv[], int fd, pid_t *pid, struct error *err);

/* A child calls this first. It will then die with its parent, and not pass INHERITED_FD on. */
void spawned_begin(const char *name);

/* A child sends this to its parent when it has started. Any other parent would ignore it. */
#define READY_SIGNAL SIGURG
void spawned_ready(void);

enum spawned_event { SPAWNED_READY, SPAWNED_ENDED, SPAWNED_LATE, SPAWNED_INTERRUPTED };

/*
 * Waits for the child to be ready or to end, and does not reap it. The caller must have blocked
 * READY_SIGNAL, SIGCHLD, SIGTERM and SIGINT. The last two interrupt the wait, and stay pending.
 * Time for which this process is suspended does not count.
 */
enum spawned_event spawned_await(pid_t child, double seconds);

/* Kills the child, and reaps it unless it is stuck in a driver's kernel module. */
void spawned_kill(pid_t child);

/* "was killed by signal 11 (Segmentation fault)", or "exited with status 1". */
void describe_exit(int wait_status, char *text, size_t size);

#endif
