/* Finds or starts the daemon for a "job": a program that blasctl is about to run. */
#ifndef CLIENT_CTL_JOB_DAEMON_H
#define CLIENT_CTL_JOB_DAEMON_H

/*
 * Unless BLASD_MODE is off, makes sure that a suitable daemon is running: one that uses only the
 * GPUs that this process may use, and has not inherited another job's limits. If that takes a
 * temporary daemon, BLASD_SOCKET is set to its socket. A temporary daemon runs as long as this
 * process, or another that uses it, does. A failure is printed, but is not fatal.
 */
void ensure_daemon(void);

#endif
