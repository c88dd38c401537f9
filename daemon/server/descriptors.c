#include "daemon/server/descriptors.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "protocol/util/util.h"

/* Under a small limit, the reserve is a quarter of it. */
enum { RESERVE = 64 };

void descriptors_allow_many(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

bool descriptor_is_reserved(int fd)
{
    const int64_t limit = sysconf(_SC_OPEN_MAX); /* prlimit may change it at any time */

    return fd >= limit - min64(RESERVE, limit / 4);
}

blasd_status descriptors_exhausted(struct error *err)
{
    return FAIL(err, BLASD_LIMIT,
                "the daemon is out of file descriptors; raise its limit of %ld (ulimit -n, or "
                "systemd's LimitNOFILE)",
                sysconf(_SC_OPEN_MAX));
}

ssize_t pending_receive(struct pending_fds *pending, int socket, struct iovec space, bool *surplus)
{
    union {
        struct cmsghdr aligned;
        char bytes[CMSG_SPACE(sizeof pending->fds)];
    } control;
    struct msghdr message = {
        .msg_iov = &space,
        .msg_iovlen = 1,
        .msg_control = &control,
        /* The kernel closes the descriptors that do not fit, and says so. */
        .msg_controllen = CMSG_LEN((size_t)(MAX_PENDING_FDS - pending->count) * sizeof(int)),
    };
    const ssize_t got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);

    *surplus = false;
    if (got <= 0)
        return got;
    for (struct cmsghdr *h = CMSG_FIRSTHDR(&message); h; h = CMSG_NXTHDR(&message, h)) {
        const size_t bytes = h->cmsg_len - CMSG_LEN(0);

        if (h->cmsg_level == SOL_SOCKET && h->cmsg_type == SCM_RIGHTS) {
            memcpy(pending->fds + pending->count, CMSG_DATA(h), bytes);
            pending->count += (int)(bytes / sizeof(int));
        }
    }
    /* MSG_CTRUNC also means that the process had no free number for a descriptor. */
    if (message.msg_flags & MSG_CTRUNC) {
        *surplus = pending->count == MAX_PENDING_FDS;
        if (!*surplus)
            pending->fds[pending->count++] = -1;
    }
    return got;
}

blasd_status pending_claim(struct pending_fds *pending, int *fd, struct error *err)
{
    const int oldest = pending->fds[0];

    if (pending->count == 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "shared memory needs the descriptor of a memfd, and none came");
    memmove(pending->fds, pending->fds + 1, (size_t)--pending->count * sizeof oldest);
    if (oldest < 0)
        return descriptors_exhausted(err);
    *fd = oldest;
    return BLASD_OK;
}

void pending_vacate_reserve(struct pending_fds *pending)
{
    for (int *fd = pending->fds; fd < pending->fds + pending->count; fd++) {
        if (descriptor_is_reserved(*fd)) {
            close(*fd);
            *fd = -1;
        }
    }
}

void pending_release(struct pending_fds *pending)
{
    while (pending->count > 0)
        if (pending->fds[--pending->count] >= 0)
            close(pending->fds[pending->count]);
}
