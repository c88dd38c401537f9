#include "daemon/server/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/files.h"
#include "daemon/log.h"
#include "daemon/spawn.h"
#include "protocol/address.h"
#include "protocol/util.h"

static const double FIRST_PAUSE = 0.05, LONGEST_PAUSE = 10, HEALTHY_SECONDS = 30;

/* A serving process that dies this often, never lasting, will not get better. */
enum { MAX_EARLY_DEATHS = 20 };

struct endpoint {
    int lock; /* makes it safe to remove a stale socket */
    int listener;
};

static blasd_status lock_socket(const char *path, int *out, struct error *err)
{
    char name[PATH_MAX + 8];
    int fd;

    snprintf(name, sizeof name, "%s.lock", path);
    fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return error_from_errno(err, "opening %s", name);
    if (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        close(fd);
        return FAIL(err, BLASD_DENIED, "another daemon already serves %s", path);
    }
    *out = fd;
    return BLASD_OK;
}

static blasd_status listen_on(const char *path, struct endpoint *endpoint, struct error *err)
{
    struct sockaddr_un address;
    struct stat st;
    mode_t mask;
    int fd, rc;

    if (socket_address(path, &address, err) || socket_prepare_folder(path, err) ||
        lock_socket(path, &endpoint->lock, err))
        return err->status;
    if (lstat(path, &st) == 0 && !S_ISSOCK(st.st_mode))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s exists, and is not a socket", path);
    unlink(path);
    fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return error_from_errno(err, "creating a socket");
    mask = umask(0177);
    rc = bind(fd, (struct sockaddr *)&address, sizeof address);
    umask(mask);
    if (rc != 0 || listen(fd, SOMAXCONN) != 0) {
        error_set_errno(err, "listening on %s", path);
        close(fd);
        return BLASD_SYSTEM_ERROR;
    }
    endpoint->listener = fd;
    return BLASD_OK;
}

/* Whoever sees the socket close, as `blasctl stop` does, finds that another daemon can start. */
static void stop_listening(const char *path, const struct endpoint *endpoint)
{
    if (endpoint->listener < 0)
        return;
    unlink(path);
    close(endpoint->lock);
    close(endpoint->listener);
}

/* PoCL unpacks programs into a folder, which must be writable and this daemon's alone. */
static blasd_status make_driver_folder(const struct options *options, char folder[PATH_MAX],
                                       struct error *err)
{
    char *socket_path = realpath(options->socket, NULL);

    snprintf(folder, PATH_MAX, "%s/driver/%016llx", options->state_dir,
             socket_path ? (unsigned long long)hash_bytes(socket_path, strlen(socket_path)) : 0);
    free(socket_path);
    remove_tree(folder);
    if (make_folders(folder, err) == BLASD_OK && access(folder, W_OK) == 0)
        return BLASD_OK;
    snprintf(folder, PATH_MAX, "/tmp/blasd-driver.XXXXXX");
    return mkdtemp(folder) ? BLASD_OK : error_from_errno(err, "creating %s", folder);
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
    bool stopping = false;
    struct error err;
    char ending[128];

    for (int deaths = 0; deaths < MAX_EARLY_DEATHS; deaths++) {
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
        if (stopping || (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_CANNOT_START))
            return EXIT_FAILURE;
        if (now() - started > HEALTHY_SECONDS)
            deaths = 0;
        describe_exit(status, ending, sizeof ending);
        log_line("the serving process %s; starting it again", ending);
        if (!pause_for(fmin(ldexp(FIRST_PAUSE, deaths), LONGEST_PAUSE)))
            return EXIT_SUCCESS;
    }
    log_line("the serving process keeps dying; giving up");
    return EXIT_FAILURE;
}

int supervise(const struct options *options, int argc, char **argv)
{
    static const int awaited[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM };
    char **serve_argv = calloc((size_t)argc + 2, sizeof *serve_argv);
    struct endpoint endpoint = { -1, -1 };
    int status = EXIT_FAILURE;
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

    if (listen_on(options->socket, &endpoint, &err) || make_driver_folder(options, folder, &err)) {
        log_line("%s", err.text);
    } else {
        configure_drivers(options, folder);
        status = keep_serving(serve_argv, endpoint.listener, &signals);
        remove_tree(folder);
    }
    stop_listening(options->socket, &endpoint);
    free(serve_argv);
    return status;
}
