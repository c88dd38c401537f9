#include "daemon/process/endpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/wire/address.h"

static blasd_status adopt(struct endpoint *endpoint, struct error *err)
{
    struct sockaddr_storage address = { 0 };
    socklen_t size = sizeof address, flag_size = sizeof(int);
    int listening = 0;

    getsockname(SYSTEMD_FD, (struct sockaddr *)&address, &size);
    getsockopt(SYSTEMD_FD, SOL_SOCKET, SO_ACCEPTCONN, &listening, &flag_size);
    if (address.ss_family != AF_UNIX || !listening)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "LISTEN_FDS is set, but descriptor %d is not a listening Unix socket",
                    SYSTEMD_FD);
    *endpoint = (struct endpoint){ .listener = SYSTEMD_FD, .lock = -1 };
    return BLASD_OK;
}

/*
 * Needed because systemd holds its sockets without our lock. A socket whose creator has died is
 * stale, even if that daemon's serving process has not exited yet.
 */
static bool has_live_listener(const struct sockaddr_un *address)
{
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct ucred maker = { 0 };
    socklen_t size = sizeof maker;
    bool live = connect(fd, (const struct sockaddr *)address, sizeof *address) == 0;

    if (live && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &maker, &size) == 0 && maker.pid > 0)
        live = kill(maker.pid, 0) == 0 || errno != ESRCH;
    close(fd);
    return live;
}

static blasd_status lock_socket(const struct sockaddr_un *address, int *out, struct error *err)
{
    const char *path = address->sun_path;
    char name[PATH_MAX + 8];
    int fd;

    snprintf(name, sizeof name, "%s.lock", path);
    fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return error_from_errno(err, "opening %s", name);
    if (flock(fd, LOCK_EX | LOCK_NB) != 0 || has_live_listener(address)) {
        close(fd);
        return FAIL(err, BLASD_DENIED, "another daemon already serves %s", path);
    }
    *out = fd;
    return BLASD_OK;
}

/* The socket is private until its group has been set. */
static blasd_status listen_on(int fd, const struct sockaddr_un *address, gid_t group,
                              struct error *err)
{
    const char *path = address->sun_path;
    const mode_t mask = umask(0177);
    const int rc = bind(fd, (const struct sockaddr *)address, sizeof *address);

    umask(mask);
    if (rc != 0 || listen(fd, SOMAXCONN) != 0)
        return error_from_errno(err, "listening on %s", path);
    if (group == NO_GROUP || (chown(path, (uid_t)-1, group) == 0 && chmod(path, 0660) == 0))
        return BLASD_OK;
    error_set_errno(err, "opening %s to group %u", path, group);
    unlink(path);
    return BLASD_SYSTEM_ERROR;
}

blasd_status endpoint_open(struct endpoint *endpoint, const struct options *options,
                           struct error *err)
{
    const char *path = options->socket;
    struct sockaddr_un address;
    blasd_status status;
    struct stat st;

    if (options->activated)
        return adopt(endpoint, err);
    if (socket_address(path, &address, err) ||
        socket_prepare_folder(path, options->group != NO_GROUP, err))
        return err->status;
    if (lstat(path, &st) == 0 && !S_ISSOCK(st.st_mode))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s exists, and is not a socket", path);
    if (lock_socket(&address, &endpoint->lock, err))
        return err->status;
    unlink(path);
    endpoint->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    status = endpoint->listener < 0 ? error_from_errno(err, "creating a socket")
                                    : listen_on(endpoint->listener, &address, options->group, err);
    if (status) {
        close(endpoint->lock);
        if (endpoint->listener >= 0)
            close(endpoint->listener);
    }
    return status;
}

/* Unlocks first, so that a new daemon can start as soon as `blasctl stop` sees the socket close. */
void endpoint_close(const struct endpoint *endpoint, const struct options *options)
{
    if (endpoint->lock >= 0) {
        unlink(options->socket);
        close(endpoint->lock);
    }
    close(endpoint->listener);
}
