#include "client/ctl/job_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "client/ctl/inheritance.h"
#include "client/ctl/launch.h"
#include "protocol/util/util.h"
#include "protocol/wire/address.h"
#include "protocol/wire/allocation.h"
#include "protocol/wire/json.h"

enum { POLL_MILLISECONDS = 500 };

/* A job's children may outlive it, so its daemon stays until this many polls find no client. */
enum { IDLE_POLLS = 4 };

/*
 * A temporary daemon's files are named by its socket's path plus these suffixes. Each job that uses
 * the daemon holds a shared lock on the last.
 */
static const char *const file_suffixes[] = { ".log", ".lock", ".jobs" };

enum fit { ABSENT, UNSUITABLE, SUITABLE };

static bool is_subset(const json_t *some, const json_t *all)
{
    size_t found = 0;

    for (size_t i = 0; i < json_array_size(some); i++)
        for (size_t j = 0; j < json_array_size(all); j++)
            found += json_equal(json_array_get(some, i), json_array_get(all, j));
    return found >= json_array_size(some);
}

/*
 * Checks whether the daemon that clients would find suits a job that has inherited `ours`. A daemon
 * that blasctl did not start was set up on purpose; it reports nothing as inherited, and always
 * suits.
 */
static enum fit find_usual_daemon(const json_t *ours)
{
    struct error ignored;
    json_t *status = control_request("status", NULL, &ignored);
    const json_t *its = json_object_get(status, "inherited");
    const bool suits =
        status &&
        (!its || (strcmp(text_in(its, "allocation"), text_in(ours, "allocation")) == 0 &&
                  is_subset(json_object_get(its, "limits"), json_object_get(ours, "limits")) &&
                  is_subset(json_object_get(its, "drivers"), json_object_get(ours, "drivers"))));
    const enum fit fit = suits ? SUITABLE : status ? UNSUITABLE : ABSENT;

    json_decref(status);
    return fit;
}

/*
 * Takes a shared lock on the .jobs file, and returns its descriptor or -1. The last job to end
 * removes the file, so this starts again if it was removed while we waited for the lock.
 */
static int join_jobs(const char *socket, struct error *err)
{
    char path[PATH_MAX + 8];

    snprintf(path, sizeof path, "%s%s", socket, file_suffixes[COUNT(file_suffixes) - 1]);
    for (;;) {
        const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        struct stat st;

        if (fd < 0 || flock(fd, LOCK_SH) != 0 || fstat(fd, &st) != 0) {
            error_set_errno(err, "locking %s", path);
            return -1;
        }
        if (st.st_nlink > 0)
            return fd;
        close(fd);
    }
}

static void await_no_clients(void)
{
    for (int idle = 0; idle < IDLE_POLLS; poll(NULL, 0, POLL_MILLISECONDS)) {
        struct error ignored;
        json_t *status = control_request("status", NULL, &ignored);

        idle = int_in(status, "clients") > 0 ? 0 : idle + 1;
        json_decref(status);
    }
}

/*
 * Waits until a daemon that is still starting can be stopped. The process that starts it holds the
 * lock on the log, but an interrupt may have ended that process early, so this waits for the
 * daemon's hello too.
 */
static void await_start(const char *socket)
{
    char path[PATH_MAX + 8];

    snprintf(path, sizeof path, "%s.log", socket);
    flock(open(path, O_RDONLY | O_NOFOLLOW), LOCK_EX);
    daemon_answers(socket);
}

/*
 * Runs in a process that outlives the job, and keeps none of its descriptors but the lock. When the
 * job ends, this stops the daemon unless another job still uses it.
 */
_Noreturn static void watch_job(pid_t job, const char *socket, int jobs)
{
    const int lock = STDERR_FILENO + 1, moved = fcntl(jobs, F_DUPFD, lock);
    const int null = open("/dev/null", O_RDWR);
    struct pollfd process = { .events = POLLIN };
    char path[PATH_MAX + 8];
    struct error ignored;

    setsid();
    if (*socket == '/' && chdir("/") != 0)
        _exit(EXIT_FAILURE);
    for (int fd = 0; fd < lock; fd++)
        dup2(null, fd);
    dup2(moved, lock);
    closefrom(lock + 1);
    process.fd = (int)syscall(SYS_pidfd_open, job, 0); /* before Linux 5.3, poll only sleeps */
    while ((kill(job, 0) == 0 || errno == EPERM) && poll(&process, 1, POLL_MILLISECONDS) <= 0)
        continue;
    if (flock(lock, LOCK_EX | LOCK_NB) != 0)
        _exit(EXIT_SUCCESS);
    flock(lock, LOCK_SH); /* so that new jobs can join meanwhile */
    setenv("BLASD_SOCKET", socket, 1);
    await_no_clients();
    if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
        await_start(socket);
        control_stop(&ignored);
        for (size_t i = 0; i < COUNT(file_suffixes); i++) {
            snprintf(path, sizeof path, "%s%s", socket, file_suffixes[i]);
            unlink(path);
        }
    }
    _exit(EXIT_SUCCESS);
}

/* Jobs that have inherited the same settings get the same name, whatever their variables' order. */
static void name_temporary_socket(const char *usual, const json_t *ours, char socket[PATH_MAX])
{
    const json_t *drivers = json_object_get(ours, "drivers");
    json_t *set = json_deep_copy(ours);
    char suffix[SUFFIX_SIZE], *text;

    json_object_del(set, "drivers");
    for (size_t i = 0; i < json_array_size(drivers); i++)
        json_object_set_new(set, json_string_value(json_array_get(drivers, i)), json_true());
    /* Slurm kills a step's processes when the step ends, so steps cannot share a daemon. */
    if (getenv("SLURM_STEP_ID"))
        json_object_set_new(set, "step", json_text(getenv("SLURM_STEP_ID")));
    text = json_dumps(set, JSON_SORT_KEYS);
    socket_suffix(text ? text : "?", suffix);
    snprintf(socket, PATH_MAX, "%.*s%s", PATH_MAX - SUFFIX_SIZE, usual, suffix);
    free(text);
    json_decref(set);
}

static bool belongs_to_another_user(const char *socket)
{
    struct stat st;

    return stat(socket, &st) == 0 && st.st_uid != geteuid();
}

/*
 * Runs in a child of the job. If a temporary daemon is needed, writes its socket's path to
 * `answer`, even if starting it then fails.
 */
static blasd_status provide_daemon(pid_t job, int answer, struct error *err)
{
    const json_t *ours = reset_inheritance();
    const bool may_outlive_job =
        !in_scheduled_job() && json_array_size(json_object_get(ours, "limits")) == 0;
    const enum fit fit = find_usual_daemon(ours);
    char usual[PATH_MAX], socket[PATH_MAX];
    bool started;
    int jobs;

    if (fit == SUITABLE)
        return BLASD_OK;
    socket_to_serve(usual);
    if (socket_from_environment())
        setenv("BLASD_SOCKET", usual, 1);
    if (may_outlive_job && fit == ABSENT) {
        if (launch_daemon(usual, NULL, ours, &started, err))
            return err->status;
        if (started || find_usual_daemon(ours) == SUITABLE)
            return BLASD_OK;
    }
    if (belongs_to_another_user(usual))
        socket_of_user(usual);
    name_temporary_socket(usual, ours, socket);
    if (write(answer, socket, strlen(socket)) < 0)
        return error_from_errno(err, "passing on %s", socket);
    if (socket_prepare_folder(socket, false, err) || (jobs = join_jobs(socket, err)) < 0)
        return err->status;
    if (fork() == 0)
        watch_job(job, socket, jobs);
    return launch_daemon(socket, NULL, ours, &started, err);
}

void ensure_daemon(void)
{
    const char *mode = getenv("BLASD_MODE");
    const pid_t job = getpid();
    char socket[PATH_MAX] = "", gpus[ALLOCATION_SIZE];
    struct error err;
    int ends[2];
    pid_t child;

    describe_gpu_variables(gpus);
    setenv(RUN_GPUS_VARIABLE, gpus, 1);
    if (mode && strcasecmp(mode, "off") == 0)
        return;
    /*
     * A child does the work, so that the program keeps its limits and is not the daemon's parent.
     */
    if (pipe2(ends, O_CLOEXEC) != 0 || (child = fork()) < 0) {
        complain("finding a daemon: %s", strerror(errno));
        return;
    }
    if (child == 0)
        _exit(provide_daemon(job, ends[1], &err) ? complain("%s", err.text) : EXIT_SUCCESS);
    close(ends[1]);
    if (read(ends[0], socket, sizeof socket - 1) > 0)
        setenv("BLASD_SOCKET", socket, 1);
    waitpid(child, NULL, 0);
    close(ends[0]);
}
