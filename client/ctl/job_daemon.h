/* The daemon for a program that blasctl is about to run. */
#ifndef CLIENT_CTL_JOB_DAEMON_H
#define CLIENT_CTL_JOB_DAEMON_H

/*
 * Unless BLASD_MODE is off, sees that a daemon answers which has no GPU that this process lacks,
 * and none of another job's limits. That may be a temporary one, which BLASD_SOCKET then names: it
 * stays while this process, or another that uses it, lives. A failure is only reported.
 */
void ensure_daemon(void);

#endif
