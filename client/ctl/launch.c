#include "client/ctl/launch.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/ctl/control.h"
#include "client/ctl/layout.h"
#include "protocol/util/util.h"
#include "protocol/wire/address.h"
#include "protocol/wire/allocation.h"

enum { MAX_ARGUMENTS = 256, POLL_MICROSECONDS = 2000 };

/* The daemon may have to wait out a driver that hangs, twice, and then test the others. */
static const double START_SECONDS = 150;

/* One attempt to start blasd. */
struct launch {
    const char *socket;
    const char *state_dir; /* NULL for blasd's default */
    char *const *options;
    bool ends_with_parent; /* it gets SIGTERM when the thread that started it ends */
    char log[PATH_MAX + 8];
};

void make_absolute(const char *path, size_t size, char out[PATH_MAX])
{
    const char *name = basename(path);
    char parent[PATH_MAX], folder[PATH_MAX];

    /*
     * Resolve the folder if it exists, so that the result stays valid if the working folder is
     * removed.
     */
    snprintf(parent, sizeof parent, "%.*s.", (int)(name - path), path);
    const bool resolved = realpath(parent, folder);

    if (*path == '/' || !*path || (!resolved && !getcwd(folder, sizeof folder)) ||
        (size_t)snprintf(out, PATH_MAX, "%s/%s", folder, resolved ? name : path) >= size)
        snprintf(out, PATH_MAX, "%s", path);
}

void socket_to_serve(char path[PATH_MAX])
{
    if (socket_from_environment())
        make_absolute(socket_from_environment(), sizeof((struct sockaddr_un *)0)->sun_path, path);
    else
        socket_of_user(path);
}

/* Closes all our descriptors, or whoever reads our pipes would wait for the daemon to end too. */
_Noreturn static void become_daemon(const char *argv[], int log, bool ends_with_parent)
{
    setsid();
    if (ends_with_parent)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    execv(argv[0], (char **)argv);
    perror(argv[0]);
    _exit(EXIT_FAILURE);
}

static blasd_status spawn(const struct launch *launch, pid_t *pid, struct error *err)
{
    char program[PATH_MAX];
    const char *argv[MAX_ARGUMENTS + 1] = { program, "--socket", launch->socket };
    int argc = 3, log;

    if (find_daemon_program(program, err))
        return err->status;
    if (launch->state_dir) {
        argv[argc++] = "--state-dir";
        argv[argc++] = launch->state_dir;
    }
    for (char *const *option = launch->options; option && *option; option++) {
        if (argc == MAX_ARGUMENTS)
            return FAIL(err, BLASD_LIMIT, "blasd takes at most %d arguments", MAX_ARGUMENTS);
        argv[argc++] = *option;
    }
    log = open(launch->log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOFOLLOW, 0600);
    if (log < 0)
        return error_from_errno(err, "opening %s", launch->log);
    *pid = fork();
    if (*pid == 0)
        become_daemon(argv, log, launch->ends_with_parent);
    if (*pid < 0)
        error_set_errno(err, "starting %s", program);
    close(log);
    return *pid < 0 ? BLASD_SYSTEM_ERROR : BLASD_OK;
}

static void show_log(const char *path)
{
    FILE *log = fopen(path, "re");
    char line[4096];

    if (!log)
        return;
    while (fgets(line, sizeof line, log))
        fputs(line, stderr);
    fclose(log);
}

/* On failure no process is left. */
static blasd_status spawn_and_wait(const struct launch *launch, pid_t *out, struct error *err)
{
    const double deadline = now() + START_SECONDS;
    pid_t pid = 0;
    int status = 0;

    if (spawn(launch, &pid, err))
        return err->status;
    while (!daemon_answers(launch->socket)) {
        if (waitpid(pid, &status, WNOHANG) != 0) {
            const bool misused = WIFEXITED(status) && WEXITSTATUS(status) == 2;

            show_log(launch->log);
            return FAIL(err, misused ? BLASD_INVALID_ARGUMENT : BLASD_NO_DAEMON,
                        "the daemon did not start");
        }
        if (now() > deadline) {
            kill(pid, SIGKILL);
            waitpid(pid, NULL, 0);
            show_log(launch->log);
            return FAIL(err, BLASD_NO_DAEMON, "the daemon did not answer within %.0f s",
                        START_SECONDS);
        }
        usleep(POLL_MICROSECONDS);
    }
    *out = pid;
    return BLASD_OK;
}

blasd_status launch_daemon(const char *socket, char *const options[], const json_t *inherited,
                           bool *started, struct error *err)
{
    struct launch launch = { .socket = socket, .options = options };
    blasd_status status = BLASD_OK;
    struct sockaddr_un address;
    char *record;
    pid_t pid;
    int lock;

    if (socket_address(socket, &address, err) || socket_prepare_folder(socket, false, err))
        return err->status;
    /* The daemon must not keep the job's file system busy. */
    if (*socket == '/' && chdir("/") != 0)
        return error_from_errno(err, "leaving the working folder");
    record = json_dumps(inherited, JSON_COMPACT);
    if (record)
        setenv(INHERITED_VARIABLE, record, 1);
    free(record);
    /* The lock on the log lets only one process at a time start the daemon. */
    snprintf(launch.log, sizeof launch.log, "%s.log", socket);
    lock = open(launch.log, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (lock < 0)
        return error_from_errno(err, "opening %s", launch.log);
    const bool waited = flock(lock, LOCK_EX | LOCK_NB) != 0 && flock(lock, LOCK_EX) == 0;

    *started = !daemon_answers(socket);
    if (*started && waited) { /* another process just failed; MPI ranks must not all retry */
        show_log(launch.log);
        status = FAIL(err, BLASD_NO_DAEMON, "the daemon did not start");
    } else if (*started) {
        status = spawn_and_wait(&launch, &pid, err);
    }
    close(lock);
    return status;
}

blasd_status private_daemon_start(struct private_daemon *daemon, char *const options[],
                                  struct error *err)
{
    struct private_daemon made = { .folder = "/tmp/blasd-private.XXXXXX" };
    char socket[sizeof made.folder + 8];
    struct launch launch = { socket, made.folder, options, .ends_with_parent = true };

    if (!mkdtemp(made.folder))
        return error_from_errno(err, "creating %s", made.folder);
    snprintf(socket, sizeof socket, "%s/socket", made.folder);
    snprintf(launch.log, sizeof launch.log, "%s.log", socket);
    if (spawn_and_wait(&launch, &made.pid, err)) {
        private_daemon_stop(&made);
        return err->status;
    }
    setenv("BLASD_SOCKET", socket, 1);
    *daemon = made;
    return BLASD_OK;
}

static int remove_one(const char *path, const struct stat *st, int kind, struct FTW *position)
{
    (void)st, (void)kind, (void)position;
    return remove(path);
}

void private_daemon_stop(struct private_daemon *daemon)
{
    if (daemon->pid > 0) {
        kill(daemon->pid, SIGTERM);
        waitpid(daemon->pid, NULL, 0);
    }
    if (*daemon->folder)
        nftw(daemon->folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    *daemon = (struct private_daemon){ 0 };
}
