#include "daemon/process/supervisor.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/device/drivers.h"
#include "daemon/device/notes.h"
#include "daemon/process/device_selection.h"
#include "daemon/process/driver_test.h"
#include "daemon/process/endpoint.h"
#include "daemon/util/files.h"
#include "daemon/util/log.h"
#include "daemon/util/spawn.h"
#include "protocol/util/util.h"

static const double FIRST_PAUSE = 0.05, LONGEST_PAUSE = 10;

/* If the serving process ran for this long, the pause before its restart is FIRST_PAUSE again. */
static const double HEALTHY_SECONDS = 10;

/* Replaces a folder that a killed daemon left, but not one that another user has put there. */
static bool make_temporary_folder(const char *folder)
{
    struct statvfs filesystem;
    struct stat st;

    if (statvfs(P_tmpdir, &filesystem) != 0 || filesystem.f_flag & ST_NOEXEC)
        return false;
    if (lstat(folder, &st) == 0 && st.st_uid == geteuid())
        remove_tree(folder);
    return mkdir(folder, 0700) == 0;
}

/*
 * PoCL unpacks programs into a folder, which must be this daemon's alone, and cannot compute when
 * that is full. So the state folder, which may be, is the second choice.
 */
static blasd_status make_driver_folder(const struct options *options, char folder[PATH_MAX],
                                       struct error *err)
{
    char *socket_path = realpath(options->socket, NULL);
    const unsigned long long id = socket_path ? hash_bytes(socket_path, strlen(socket_path)) : 0;
    char host[HOST_NAME_MAX + 1] = "";

    free(socket_path);
    snprintf(folder, PATH_MAX, P_tmpdir "/blasd-driver.%016llx", id);
    if (make_temporary_folder(folder))
        return BLASD_OK;
    /* Other machines may share the state folder, and have a socket of the same name. */
    gethostname(host, sizeof host - 1);
    snprintf(folder, PATH_MAX, "%s/driver/%016llx", options->state_dir,
             id ^ hash_bytes(host, strlen(host)));
    remove_tree(folder);
    return make_folders(folder, err);
}

/* Passes signals on until the child ends. Returns its wait status. */
static int wait_forwarding_signals(pid_t child, const sigset_t *signals, bool *stopping)
{
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        const int received = sigwaitinfo(signals, NULL);

        if (received == SIGHUP) {
            kill(child, SIGHUP);
        } else if (received == SIGTERM || received == SIGINT) {
            kill(child, *stopping ? SIGKILL : SIGTERM);
            *stopping = true;
        }
    }
    return status;
}

/* Returns false if told to stop meanwhile. */
static bool pause_for(double seconds)
{
    const struct timespec time = { (time_t)seconds, (long)(fmod(seconds, 1) * 1e9) };
    sigset_t stops;

    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    return sigtimedwait(&stops, NULL, &time) < 0;
}

static bool declined_to_start(int status)
{
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_CANNOT_START;
}

struct supervisor {
    char **argv;
    int listener;
    const sigset_t *signals;
    const char *driver_folder;
    const struct options *options;
    bool stopping;
};

/*
 * Runs a serving process to its end, and returns its wait status. If drivers crash or hang as they
 * load, it runs one without them.
 */
static int serve_once(struct supervisor *s)
{
    static const int cannot_start = W_EXITCODE(EXIT_CANNOT_START, 0);

    for (double timeout = (double)s->options->driver_seconds;;) {
        enum spawned_event event;
        enum driver_test_result result;
        struct error err;
        int status = 0;
        pid_t child;

        if (spawn_self(s->argv, s->listener, &child, &err)) {
            log_line("%s", err.text);
            return cannot_start;
        }
        event = spawned_await(child, timeout);
        if (event == SPAWNED_LATE) {
            spawned_kill(child);
        } else {
            status = wait_forwarding_signals(child, s->signals, &s->stopping);
            if (event != SPAWNED_ENDED || declined_to_start(status))
                return status;
        }
        log_line("the serving process %s while the drivers loaded; testing each",
                 event == SPAWNED_LATE ? "hung" : "ended");
        result = test_drivers(s->driver_folder, (double)s->options->driver_seconds);
        if (result == SOME_DRIVERS_FAIL)
            continue;
        if (event == SPAWNED_ENDED)
            return result == ALL_DRIVERS_FAIL ? cannot_start : status;
        log_line("waiting for the drivers for as long as they take");
        timeout = INFINITY;
    }
}

static int keep_serving(struct supervisor *s)
{
    double pause = FIRST_PAUSE;
    char ending[128];

    for (bool first = true;; first = false) {
        const double started = now();
        const int status = serve_once(s);

        if (status == 0 || (s->stopping && WIFSIGNALED(status)))
            return EXIT_SUCCESS;
        /* Later on, a device that is missing may be one that is being reset. */
        if (s->stopping || (first && declined_to_start(status)))
            return EXIT_FAILURE;
        /* Unless it was killed from outside, a device may be to blame. */
        if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
            forget_passed_tests(s->options);
        if (now() - started > HEALTHY_SECONDS)
            pause = FIRST_PAUSE;
        describe_exit(status, ending, sizeof ending);
        log_line("the serving process %s; starting it again in %g s", ending, pause);
        if (!pause_for(pause))
            return EXIT_SUCCESS;
        pause = fmin(2 * pause, LONGEST_PAUSE);
    }
}

int supervise(const struct options *options, int argc, char **argv)
{
    static const int awaited[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM, READY_SIGNAL };
    char **serve_argv = calloc((size_t)argc + 2, sizeof *serve_argv);
    int status = EXIT_FAILURE;
    struct endpoint endpoint;
    char folder[PATH_MAX];
    struct error err;
    sigset_t signals;

    if (!serve_argv)
        return EXIT_FAILURE;
    serve_argv[0] = argv[0];
    serve_argv[1] = SERVE_OPTION;
    memcpy(serve_argv + 2, argv + 1, (size_t)(argc - 1) * sizeof *argv);

    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(awaited); i++) {
        signal(awaited[i], SIG_DFL); /* whoever started us may have ignored it */
        sigaddset(&signals, awaited[i]);
    }
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes then costs only the caching */

    if (endpoint_open(&endpoint, options, &err)) {
        log_line("%s", err.text);
        free(serve_argv);
        return EXIT_FAILURE;
    }
    if (make_driver_folder(options, folder, &err)) {
        log_line("%s", err.text);
    } else {
        const int held = open(folder, O_RDONLY | O_CLOEXEC);

        flock(held, LOCK_SH); /* keeps systemd-tmpfiles from ageing it out */
        drivers_configure(folder, options->state_dir);
        driver_notes_export();
        status = keep_serving(
            &(struct supervisor){ serve_argv, endpoint.listener, &signals, folder, options });
        remove_tree(folder);
        close(held);
    }
    endpoint_close(&endpoint, options);
    free(serve_argv);
    return status;
}
