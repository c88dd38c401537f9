#include "daemon/server/server.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <unistd.h>

#include "daemon/server/connection.h"
#include "daemon/trial/trial.h"
#include "daemon/util/clock.h"
#include "daemon/util/log.h"

enum { ACCEPT_PAUSE_MS = 100, DRAIN_STEP_MS = 20 };

/* A stopping daemon closes a connection once it has been quiet for this long, or at the limit. */
static const double DRAIN_QUIET_SECONDS = 0.05, DRAIN_LIMIT_SECONDS = 10;

/* A client with over 1 MiB of device memory may be between two chunks of a large call. */
static const double DRAIN_STAGING_QUIET_SECONDS = 1;

struct device_service *server_service(struct server *server, int64_t index)
{
    for (struct device_service *s = server->services; s < server->services + server->service_count;
         s++)
        if (s->device.info.index == index)
            return s;
    return NULL;
}

int server_clients(const struct server *server)
{
    int clients = 0;

    for (int i = 0; i < server->service_count; i++)
        clients += server->services[i].clients;
    return clients;
}

static void accept_clients(uv_poll_t *handle, int status, int events);

static void listen_again(uv_timer_t *timer)
{
    uv_poll_start(&CONTAINER(timer, struct server, timer)->listener, UV_READABLE, accept_clients);
}

static void accept_clients(uv_poll_t *handle, int status, int events)
{
    struct server *server = CONTAINER(handle, struct server, listener);
    int fd;

    (void)status, (void)events;
    while ((fd = accept4(server->listener_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0) {
        connection_open(server, fd);
        server->accept_errno = 0;
        /* Out of descriptors. Let the loop close the connections that it has refused. */
        if (descriptor_is_reserved(fd))
            return;
    }
    if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        /* The client stays queued, so polling on would spin. */
        if (errno != server->accept_errno) {
            server->accept_errno = errno;
            log_line("new clients have to wait: %s", strerror(errno));
        }
        uv_poll_stop(handle);
        server_listen_after(server, ACCEPT_PAUSE_MS);
    }
}

bool server_open(struct server *server, int listener_fd)
{
    if (uv_loop_init(&server->loop) || uv_poll_init(&server->loop, &server->listener, listener_fd))
        return false;
    server->listener_fd = listener_fd;
    TAILQ_INIT(&server->waiting);
    uv_timer_init(&server->loop, &server->room_timer);
    uv_timer_init(&server->loop, &server->timer);
    return true;
}

void server_listen_after(struct server *server, uint64_t milliseconds)
{
    uv_timer_start(&server->timer, listen_again, milliseconds, 0);
}

void server_retry_parked(struct server *server)
{
    for (struct connection *c = LIST_FIRST(&server->connections); c; c = LIST_NEXT(c, link))
        connection_retry(c);
}

static void close_down(struct server *server)
{
    server->hooks.stopped(server);
    uv_close((uv_handle_t *)&server->timer, NULL);
    uv_close((uv_handle_t *)&server->room_timer, NULL);
}

static void drain(uv_timer_t *timer)
{
    struct server *server = CONTAINER(timer, struct server, timer);
    const bool late = running_seconds() - server->stop_time > DRAIN_LIMIT_SECONDS;

    /* If the daemon was suspended, its clients may have been too: that is not idle time. */
    if (now() - server->last_drain > LONGEST_GAP_SECONDS)
        server->resumed = now();
    server->last_drain = now();
    if (late)
        trials_abandon();
    for (struct connection *c = LIST_FIRST(&server->connections); c; c = LIST_NEXT(c, link))
        if (late || fmin(connection_quiet_for(c), now() - server->resumed) >
                        (c->device_bytes > MIB ? DRAIN_STAGING_QUIET_SECONDS : DRAIN_QUIET_SECONDS))
            connection_close(c);
    if (LIST_EMPTY(&server->connections))
        close_down(server);
}

/* This has a thread of its own, as the loop thread itself waits for the devices when it closes
 * them. */
static void *exit_when_overdue(void *unused)
{
    const double deadline = running_seconds() + DRAIN_LIMIT_SECONDS + 1;

    (void)unused;
    pthread_detach(pthread_self());
    while (running_seconds() < deadline)
        uv_sleep(DRAIN_STEP_MS);
    log_line("leaving a device at work, as its commands cannot be interrupted");
    _exit(EXIT_SUCCESS);
}

void server_stop(struct server *server)
{
    pthread_t thread;

    if (server->stopping)
        return;
    log_line("stopping");
    server->stopping = true;
    server->stop_time = running_seconds();
    server->last_drain = now();
    if (pthread_create(&thread, NULL, exit_when_overdue, NULL) != 0)
        log_line("cannot start a thread, so stopping may wait for a device without a time limit");
    uv_close((uv_handle_t *)&server->listener, NULL);
    server->hooks.stopping(server);
    uv_timer_start(&server->timer, drain, 0, DRAIN_STEP_MS);
}

void server_release(struct server *server)
{
    uv_loop_close(&server->loop);
    accounts_release(server);
}
