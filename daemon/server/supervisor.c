#include "daemon/server/supervisor.h"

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

#include "daemon/files.h"
#include "daemon/log.h"
#include "daemon/server/endpoint.h"
#include "daemon/spawn.h"
#include "protocol/util.h"

static const double FIRST_PAUSE = 0.05, LONGEST_PAUSE = 10;

/* After a life this long, the pause before a restart is the shortest again. */
static const double HEALTHY_SECONDS = 10;

/* Replaces one that a killed daemon left, but not one that another user has put there. */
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

static void configure_drivers(const struct options *options, const char *folder)
{
    char path[PATH_MAX];

    setenv("POCL_CACHE_DIR", folder, 1);
    /* Ours is the cache: PoCL's is unbounded, and trusts damaged files. */
    setenv("POCL_KERNEL_CACHE", "0", 1);
    /* Otherwise a kernel is compiled again at its first launch, stalling every other one. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    setenv("POCL_AFFINITY", "1", 0);
    snprintf(path, sizeof path, "%s/driver/nvidia", options->state_dir);
    setenv("CUDA_CACHE_PATH", path, 0);
}

/* Passes signals on until the child ends. Returns its wait status. */
static int attend(pid_t child, const sigset_t *signals, bool *stopping)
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

static int keep_serving(char **argv, int listener, const sigset_t *signals)
{
    double pause = FIRST_PAUSE;
    bool stopping = false;
    struct error err;
    char ending[128];

    for (bool first = true;; first = false) {
        const double started = now();
        pid_t child;
        int status;

        if (spawn_self(argv, listener, &child, &err)) {
            log_line("%s", err.text);
            return EXIT_FAILURE;
        }
        status = attend(child, signals, &stopping);
        if (status == 0 || (stopping && WIFSIGNALED(status)))
            return EXIT_SUCCESS;
        /* Later on, a device that is missing may be one that is being reset. */
        if (stopping || (first && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_CANNOT_START))
            return EXIT_FAILURE;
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
    static const int awaited[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM };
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
        configure_drivers(options, folder);
        status = keep_serving(serve_argv, endpoint.listener, &signals);
        remove_tree(folder);
        close(held);
    }
    endpoint_close(&endpoint, options);
    free(serve_argv);
    return status;
}
