#include "daemon/tune/trial.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/spawn.h"
#include "protocol/util.h"

enum { DEADLINE_SECONDS = 300, POLL_MILLISECONDS = 100, NICENESS = 10 };

/* Both ends are the same executable, so these travel as they are. */
struct request {
    struct device_info device;
    struct recipe recipe;
};

struct response {
    struct error error;
    size_t binary_size; /* these bytes follow */
};

static atomic_bool abandoned;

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

static bool receive_all(int fd, void *bytes, size_t size, double deadline)
{
    for (size_t got = 0; got < size;) {
        ssize_t n;

        if (abandoned || now() > deadline)
            return false;
        if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, POLL_MILLISECONDS) <= 0)
            continue;
        n = read(fd, (char *)bytes + got, size - got);
        if (n <= 0)
            return false;
        got += (size_t)n;
    }
    return true;
}

static bool exchange(int fd, const struct request *request, struct response *response,
                     struct binary *binary, double deadline)
{
    if (!send_all(fd, request, sizeof *request) ||
        !receive_all(fd, response, sizeof *response, deadline))
        return false;
    binary->size = response->binary_size;
    binary->bytes = calloc(binary->size + 1, 1);
    return binary->bytes && receive_all(fd, binary->bytes, binary->size, deadline);
}

blasd_status trial_compile(const struct device_info *device, const struct recipe *recipe,
                           struct binary *out, struct error *err)
{
    const struct request request = { *device, *recipe };
    const double deadline = now() + DEADLINE_SECONDS;
    struct binary binary = { 0 };
    struct response response;
    blasd_status status;
    int ends[2], wait_status = 0;
    char ending[128];
    bool answered;
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(err, "starting a trial");
    status = spawn_self((char *[]){ "blasd", TRIAL_OPTION, NULL }, ends[1], &pid, err);
    close(ends[1]);
    answered = !status && exchange(ends[0], &request, &response, &binary, deadline);
    close(ends[0]);
    if (status)
        return status;
    kill(pid, SIGKILL);
    waitpid(pid, &wait_status, 0);

    if (answered && !response.error.status) {
        *out = binary;
        return BLASD_OK;
    }
    free(binary.bytes);
    if (answered) {
        *err = response.error;
        return err->status;
    }
    if (now() > deadline)
        return FAIL(err, BLASD_DEVICE_ERROR, "the trial took more than %d s", DEADLINE_SECONDS);
    describe_exit(wait_status, ending, sizeof ending);
    return FAIL(err, BLASD_DEVICE_ERROR, "the trial process %s", ending);
}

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

static blasd_status build(const struct request *request, struct binary *binary, struct error *err)
{
    struct program program = { 0 };
    struct device device;
    blasd_status status;

    if (open_same_device(&request->device, &device, err))
        return err->status;
    status = program_compile(&device, &request->recipe, &program, err);
    if (!status)
        status = program_export(&program, binary, err);
    program_release(&program);
    /* NVIDIA's binary is assembly text: loading it once leaves machine code in its own cache. */
    if (!status)
        status = program_load(&device, &request->recipe, binary, &program, err);
    program_release(&program);
    device_close(&device);
    return status;
}

int trial_main(void)
{
    struct response response = { 0 };
    struct binary binary = { 0 };
    struct request request;
    bool sent;

    spawned_begin("blasd-trial");
    setpriority(PRIO_PROCESS, 0, NICENESS);
    if (!receive_all(INHERITED_FD, &request, sizeof request, now() + DEADLINE_SECONDS))
        return EXIT_FAILURE;
    if (build(&request, &binary, &response.error) == BLASD_OK)
        response.binary_size = binary.size;
    sent = send_all(INHERITED_FD, &response, sizeof response) &&
           send_all(INHERITED_FD, binary.bytes, response.binary_size);
    free(binary.bytes);
    return sent ? EXIT_SUCCESS : EXIT_FAILURE;
}
