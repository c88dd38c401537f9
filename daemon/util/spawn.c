#include "daemon/util/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TICKS_PER_SECOND = 20 };

static const struct timespec TICK = { .tv_nsec = 1000000000 / TICKS_PER_SECOND };

blasd_status spawn_self(char *const argv[], int fd, pid_t *pid, struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t blocked;
    int rc;

    /* A hang-up asks for a reload, and must not kill a child that has no handler yet. */
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGHUP);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    rc = posix_spawn_file_actions_adddup2(&actions, fd, INHERITED_FD);
    if (rc == 0)
        rc = posix_spawn(pid, "/proc/self/exe", &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = rc;
    return rc ? error_from_errno(err, "starting a process") : BLASD_OK;
}

void spawned_begin(const char *name)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, name);
    fcntl(INHERITED_FD, F_SETFD, FD_CLOEXEC);
}

void spawned_ready(void)
{
    kill(getppid(), READY_SIGNAL);
}

enum spawned_event spawned_await(pid_t child, double seconds)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, READY_SIGNAL);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    for (long ticks = 0; (double)ticks < seconds * TICKS_PER_SECOND;) {
        siginfo_t ended = { 0 }, sender;
        int received;

        /* In this order, so that a child that was ready before it ended counts as ready. */
        waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT);
        received = sigtimedwait(&signals, &sender, ended.si_pid ? &(struct timespec){ 0 } : &TICK);
        if (received == READY_SIGNAL && sender.si_pid == child)
            return SPAWNED_READY;
        if (received == SIGTERM || received == SIGINT) {
            raise(received);
            return SPAWNED_INTERRUPTED;
        }
        if (received < 0 && ended.si_pid)
            return SPAWNED_ENDED;
        ticks += received < 0;
    }
    return SPAWNED_LATE;
}

void spawned_kill(pid_t child)
{
    kill(child, SIGKILL);
    for (int ticks = 0; ticks < TICKS_PER_SECOND && waitpid(child, NULL, WNOHANG) == 0; ticks++)
        nanosleep(&TICK, NULL);
}

void describe_exit(int wait_status, char *text, size_t size)
{
    if (WIFSIGNALED(wait_status))
        snprintf(text, size, "was killed by signal %d (%s)", WTERMSIG(wait_status),
                 strsignal(WTERMSIG(wait_status)));
    else
        snprintf(text, size, "exited with status %d", WEXITSTATUS(wait_status));
}
