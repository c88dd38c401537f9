#include "daemon/tune/trial.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/clock.h"
#include "daemon/files.h"
#include "daemon/spawn.h"
#include "protocol/util.h"

enum { POLL_MILLISECONDS = 100, NICENESS = 10 };

/* Both ends are the same executable, so these travel as they are. */
struct request {
    struct device_info device;
    struct cache cache, scratch;
    unsigned steps; /* of the experiment; with none, the recipe is to be built */
    struct experiment experiment;
    struct recipe recipe;
    bool wants_log; /* in place of the binary */
};

/* Any number of notices come before the answer. */
struct response {
    enum { NOTICE_BUILDING, NOTICE_RUNNING, ANSWER } kind;
    char subject[RECIPE_TEXT_SIZE]; /* of a notice */
    struct error error;
    struct readings readings;
    bool built;         /* with a log */
    size_t binary_size; /* these bytes follow */
};

static double default_seconds = DEFAULT_TRIAL_SECONDS;
static atomic_bool abandoned;

void trials_set_timeout(double seconds)
{
    default_seconds = seconds;
}

void trials_abandon(void)
{
    abandoned = true;
}

static bool send_all(int fd, const void *bytes, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        const ssize_t n = send(fd, (const char *)bytes + sent, size - sent, MSG_NOSIGNAL);

        if (n < 0 && errno != EINTR)
            return false;
        sent += (size_t)max64(n, 0);
    }
    return true;
}

static bool is_recalled(const struct trial *trial)
{
    return trial->recall && *trial->recall;
}

static bool receive_all(const struct trial *trial, void *bytes, size_t size, double deadline)
{
    for (size_t got = 0; got < size;) {
        ssize_t n;

        if (abandoned || is_recalled(trial) || running_seconds() > deadline)
            return false;
        if (poll(&(struct pollfd){ .fd = trial->fd, .events = POLLIN }, 1, POLL_MILLISECONDS) <= 0)
            continue;
        n = read(trial->fd, (char *)bytes + got, size - got);
        if (n <= 0)
            return false;
        got += (size_t)n;
    }
    return true;
}

static blasd_status start_process(struct trial *trial, struct error *err)
{
    blasd_status status;
    int ends[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(err, "starting a trial");
    status = spawn_self((char *[]){ "blasd", TRIAL_OPTION, NULL }, ends[1], &pid, err);
    close(ends[1]);
    if (status) {
        close(ends[0]);
        return status;
    }
    trial->pid = pid;
    trial->fd = ends[0];
    return BLASD_OK;
}

/*
 * PoCL unpacks a binary into a folder that the binary names, and deletes that with the program. If
 * a trial shared the serving process's, the latter would have to compile at its first launch.
 */
static bool find_driver_folder(pid_t pid, char folder[PATH_MAX])
{
    const char *shared = getenv("POCL_CACHE_DIR");

    return shared && snprintf(folder, PATH_MAX, "%s/trial-%d", shared, pid) < PATH_MAX;
}

/* Returns its wait status. Between requests it holds nothing that needs tidying. */
static int end_process(struct trial *trial)
{
    char folder[PATH_MAX];
    int wait_status = 0;

    kill(trial->pid, SIGKILL);
    waitpid(trial->pid, &wait_status, 0);
    if (find_driver_folder(trial->pid, folder))
        remove_tree(folder);
    close(trial->fd);
    trial->pid = 0;
    return wait_status;
}

void trial_close(struct trial *trial)
{
    if (trial->pid)
        end_process(trial);
}

/* After a failure the device may be left in any state, so the process is not used again. */
static blasd_status ask(struct trial *trial, const struct request *request, struct response *answer,
                        struct error *err)
{
    const double deadline_seconds = trial->deadline > 0 ? trial->deadline : INFINITY;
    char doing[RECIPE_TEXT_SIZE + 16] = "starting", ending[128];
    double allowed = BUILD_SECONDS, deadline = running_seconds() + allowed;
    bool alive;

    if (is_recalled(trial))
        return FAIL(err, BLASD_LOST, "the trial was recalled");
    if (!trial->pid && start_process(trial, err))
        return err->status;
    alive = send_all(trial->fd, request, sizeof *request);
    while (alive && (alive = receive_all(trial, answer, sizeof *answer, deadline)) &&
           answer->kind != ANSWER) {
        const bool building = answer->kind == NOTICE_BUILDING;

        allowed = building ? fmin(BUILD_SECONDS, 2 * deadline_seconds)
                           : fmin(default_seconds, deadline_seconds);
        deadline = running_seconds() + allowed;
        snprintf(doing, sizeof doing, "%s %s", building ? "building" : "running", answer->subject);
    }
    if (alive && !answer->error.status)
        return BLASD_OK;

    describe_exit(end_process(trial), ending, sizeof ending);
    if (alive)
        return FAIL(err, answer->error.status, "%s", answer->error.text);
    if (is_recalled(trial))
        return FAIL(err, BLASD_LOST, "the trial was recalled");
    if (abandoned)
        return FAIL(err, BLASD_DEVICE_ERROR, "the daemon is stopping");
    if (running_seconds() > deadline)
        return FAIL(err, BLASD_DEVICE_ERROR, "the trial hung: %s took more than %g s", doing,
                    allowed);
    return FAIL(err, BLASD_DEVICE_ERROR, "the trial crashed: its process %s while %s", ending,
                doing);
}

blasd_status trial_run(struct trial *trial, const struct experiment *experiment, unsigned steps,
                       struct readings *out, struct error *err)
{
    const struct request request = { .device = *trial->device,
                                     .cache = *trial->cache,
                                     .scratch = trial->scratch ? *trial->scratch
                                                               : (struct cache){ .folder = "" },
                                     .steps = steps,
                                     .experiment = *experiment };
    struct response answer = { 0 };

    if (ask(trial, &request, &answer, err))
        return err->status;
    *out = answer.readings;
    return BLASD_OK;
}

/* A NUL follows the bytes. */
static blasd_status ask_for_bytes(const struct request *request, struct response *answer,
                                  struct binary *out, struct error *err)
{
    struct trial trial = { 0 };
    struct binary binary;
    bool received;

    if (ask(&trial, request, answer, err))
        return err->status;
    binary = (struct binary){ calloc(answer->binary_size + 1, 1), answer->binary_size };
    received = binary.bytes &&
               receive_all(&trial, binary.bytes, binary.size, running_seconds() + BUILD_SECONDS);
    trial_close(&trial);
    if (!received) {
        free(binary.bytes);
        return FAIL(err, BLASD_DEVICE_ERROR, "the trial process did not hand the program over");
    }
    *out = binary;
    return BLASD_OK;
}

blasd_status trial_compile(const struct device_info *device, const struct recipe *recipe,
                           struct binary *out, struct error *err)
{
    const struct request request = { .device = *device, .recipe = *recipe };

    return ask_for_bytes(&request, &(struct response){ 0 }, out, err);
}

blasd_status trial_build_log(const struct device_info *device, const struct recipe *recipe,
                             char **log, bool *built, struct error *err)
{
    const struct request request = { .device = *device, .recipe = *recipe, .wants_log = true };
    struct response answer = { 0 };
    struct binary text = { 0 };

    if (ask_for_bytes(&request, &answer, &text, err))
        return err->status;
    *log = (char *)text.bytes;
    *built = answer.built;
    return BLASD_OK;
}

/* The rest runs in the trial process. */

static blasd_status open_same_device(const struct device_info *info, struct device *out,
                                     struct error *err)
{
    static struct device devices[MAX_DEVICES];
    int count;

    if (devices_find(devices, &count, err))
        return err->status;
    if (info->index >= count || strcmp(devices[info->index].info.name, info->name) != 0 ||
        strcmp(devices[info->index].info.driver, info->driver) != 0)
        return FAIL(err, BLASD_DEVICE_ERROR, "the devices or drivers have changed; restart blasd");
    *out = devices[info->index];
    return device_open(out, err);
}

static void send_notice(enum activity activity, const char *subject)
{
    struct response notice = { .kind = activity == BUILDING ? NOTICE_BUILDING : NOTICE_RUNNING };

    snprintf(notice.subject, sizeof notice.subject, "%s", subject);
    send_all(INHERITED_FD, &notice, sizeof notice);
}

static blasd_status conduct(struct rig *rig, const struct request *request, struct readings *out,
                            struct error *err)
{
    const struct experiment *e = &request->experiment;

    rig->cache = &request->cache;
    rig->scratch = *request->scratch.folder ? &request->scratch : NULL;
    rig->inspection = e->inspection;
    rig->hurried = e->hurried;
    rig->l2_norm = 0;
    if (request->steps & TRIAL_BUILD && rig_prepare(rig, &e->timing, &e->params, err))
        return err->status;
    if (request->steps & TRIAL_CHECK && rig_check(rig, e->family, e->precision, &e->params, err))
        return err->status;
    out->l2_norm = rig->l2_norm;
    if (request->steps & TRIAL_TIME)
        return rig_time(rig, &e->timing, &e->params, &out->seconds, err);
    return BLASD_OK;
}

static blasd_status serve_request(struct rig *rig, const struct request *request,
                                  struct response *answer, struct binary *bytes)
{
    char *log = NULL;

    if (request->steps)
        return conduct(rig, request, &answer->readings, &answer->error);
    if (!request->wants_log)
        return rig_build(rig, &request->recipe, bytes, &answer->error);
    if (program_build_log(rig->device, &request->recipe, &log, &answer->built, &answer->error))
        return answer->error.status;
    *bytes = (struct binary){ (unsigned char *)log, strlen(log) };
    return BLASD_OK;
}

static bool answer_request(struct device *device, struct rig *rig, const struct request *request)
{
    struct response answer = { .kind = ANSWER };
    struct binary binary = { 0 };
    blasd_status status = BLASD_OK;
    bool sent;

    if (!device->context)
        status = open_same_device(&request->device, device, &answer.error);
    if (!status)
        status = serve_request(rig, request, &answer, &binary);
    answer.error.status = status;
    answer.binary_size = binary.size;
    sent = send_all(INHERITED_FD, &answer, sizeof answer) &&
           send_all(INHERITED_FD, binary.bytes, binary.size);
    free(binary.bytes);
    return sent;
}

int trial_main(void)
{
    static struct request request;
    static struct device device;
    char folder[PATH_MAX];
    static struct rig rig = { .device = &device, .announce = send_notice };
    const struct trial parent = { .fd = INHERITED_FD };

    spawned_begin("blasd-trial");
    if (find_driver_folder(getpid(), folder))
        setenv("POCL_CACHE_DIR", folder, 1);
    setpriority(PRIO_PROCESS, 0, NICENESS);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }); /* a crash here is an answer like any other */
    while (receive_all(&parent, &request, sizeof request, INFINITY) &&
           answer_request(&device, &rig, &request))
        continue;
    return EXIT_FAILURE; /* it is killed when its work is done */
}
