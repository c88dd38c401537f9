#include "daemon/server/server.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "daemon/clock.h"
#include "daemon/log.h"
#include "daemon/server/admission.h"
#include "daemon/server/connection.h"
#include "daemon/server/named.h"
#include "daemon/server/supervisor.h"
#include "daemon/spawn.h"
#include "daemon/tune/trial.h"

enum { ACCEPT_PAUSE_MS = 100, DRAIN_STEP_MS = 20 };

/* Clients wait this long at most for the stored parameters, and then start on the built-in ones. */
enum { START_PAUSE_MS = 2000 };

/* A stopping daemon closes a connection once it has been quiet for this long, or at the limit. */
static const double DRAIN_QUIET_SECONDS = 0.05, DRAIN_LIMIT_SECONDS = 10;

/* One that holds more than a small call's memory may be between two chunks of a large one. */
static const double DRAIN_STAGING_QUIET_SECONDS = 1;

struct station *server_station(struct server *server, int64_t index)
{
    for (struct station *s = server->stations; s < server->stations + server->station_count; s++)
        if (s->device.info.index == index)
            return s;
    return NULL;
}

int server_clients(const struct server *server)
{
    int clients = 0;

    for (int i = 0; i < server->station_count; i++)
        clients += server->stations[i].clients;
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
    while ((fd = accept4(INHERITED_FD, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0) {
        connection_open(server, fd);
        server->accept_errno = 0;
        /* That one was refused, and is closed before the loop's next round. */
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
        uv_timer_start(&server->timer, listen_again, ACCEPT_PAUSE_MS, 0);
    }
}

static void retry_parked(void *context)
{
    struct server *server = context;

    for (struct connection *c = LIST_FIRST(&server->connections); c; c = LIST_NEXT(c, link))
        connection_retry(c);
    reloader_resume(server);
}

static void parameters_ready(struct server *server)
{
    for (int i = 0; i < server->station_count; i++)
        station_load_ahead(&server->stations[i]);
    uv_timer_start(&server->timer, listen_again, 0, 0);
    retry_parked(server);
}

static void close_down(struct server *server)
{
    trials_abandon();
    named_remove_all(server);
    for (int i = 0; i < server->station_count; i++)
        station_close(&server->stations[i]);
    for (size_t i = 0; i < COUNT(server->signals); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
    uv_close((uv_handle_t *)&server->timer, NULL);
    uv_close((uv_handle_t *)&server->room_timer, NULL);
}

static void drain(uv_timer_t *timer)
{
    struct server *server = CONTAINER(timer, struct server, timer);
    const double elapsed = running_seconds() - server->stop_time;
    const bool late = elapsed > DRAIN_LIMIT_SECONDS;

    /* Its clients may have been paused with it, and so have not really been quiet. */
    if (now() - server->drained > LONGEST_GAP_SECONDS)
        server->resumed = now();
    server->drained = now();
    if (late)
        trials_abandon();
    if (elapsed > DRAIN_LIMIT_SECONDS + 1) {
        log_line("leaving a device at work, as its commands cannot be interrupted");
        _exit(EXIT_SUCCESS);
    }
    for (struct connection *c = LIST_FIRST(&server->connections); c; c = LIST_NEXT(c, link))
        if (late || fmin(connection_quiet_for(c), now() - server->resumed) >
                        (c->device_bytes > MIB ? DRAIN_STAGING_QUIET_SECONDS : DRAIN_QUIET_SECONDS))
            connection_close(c);
    if (LIST_EMPTY(&server->connections))
        close_down(server);
}

void server_stop(struct server *server)
{
    if (server->stop_time > 0)
        return;
    log_line("stopping");
    server->stop_time = running_seconds();
    server->drained = now();
    uv_close((uv_handle_t *)&server->listener, NULL);
    reloader_resume(server);
    uv_timer_start(&server->timer, drain, 0, DRAIN_STEP_MS);
}

static void signalled(uv_signal_t *handle, int number)
{
    if (number == SIGHUP)
        reloader_reread(handle->data);
    else
        server_stop(handle->data);
}

/* After the drivers have loaded, since PoCL installs handlers of its own. */
static void handle_signals(struct server *server)
{
    static const int numbers[COUNT(server->signals)] = { SIGTERM, SIGINT, SIGHUP };
    sigset_t none;

    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < COUNT(numbers); i++) {
        uv_signal_init(&server->loop, &server->signals[i]);
        server->signals[i].data = server;
        uv_signal_start(&server->signals[i], signalled, numbers[i]);
    }
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

static blasd_status open_stations(struct server *server, struct error *err)
{
    static struct device devices[MAX_DEVICES];
    char threads[16];
    int count;

    if (admit_devices(server->options, &server->cache, devices, &count, err))
        return err->status;
    snprintf(threads, sizeof threads, "%d", count * SHELF_THREADS);
    setenv("UV_THREADPOOL_SIZE", threads, 1);
    server->stations = calloc((size_t)count, sizeof *server->stations);
    if (!server->stations)
        return error_from_errno(err, "opening the devices");
    for (int d = 0; d < count; d++) {
        struct station *station = &server->stations[server->station_count];

        *station = (struct station){ .device = devices[d],
                                     .programs_changed = retry_parked,
                                     .context = server,
                                     .timeout = device_timeout(server->options, &devices[d].info) };
        station->device.info.zero_copy &= !server->options->staged;
        if (station_open(station, &server->loop, &server->cache, err)) {
            log_line("device %d is left out: %s", devices[d].info.index, err->text);
        } else {
            log_line("device %d: %s (%s)", devices[d].info.index, devices[d].info.name,
                     devices[d].info.type);
            server->station_count++;
        }
    }
    return server->station_count ? BLASD_OK : FAIL(err, BLASD_DEVICE_ERROR, "no device is usable");
}

int serve(const struct options *options)
{
    static struct server server;
    struct error err;

    spawned_begin("blasd");
    descriptors_allow_many();
    server.options = options;
    server.started = now();
    server.cache.max_bytes = options->cache_bytes;
    snprintf(server.cache.folder, sizeof server.cache.folder, "%s/programs", options->state_dir);
    if (uv_loop_init(&server.loop) || uv_poll_init(&server.loop, &server.listener, INHERITED_FD)) {
        log_line("%s is for the supervisor, which passes the socket", SERVE_OPTION);
        return EXIT_CANNOT_START;
    }
    if (open_stations(&server, &err)) {
        log_line("%s", err.text);
        return EXIT_CANNOT_START;
    }
    handle_signals(&server);
    TAILQ_INIT(&server.waiting);
    uv_timer_init(&server.loop, &server.room_timer);
    uv_timer_init(&server.loop, &server.timer);
    uv_timer_start(&server.timer, listen_again, START_PAUSE_MS, 0);
    reloader_open(&server, parameters_ready);
    log_line("version %s serves %s", PACKAGE_VERSION, options->socket);

    uv_run(&server.loop, UV_RUN_DEFAULT);
    uv_loop_close(&server.loop);
    for (int i = 0; i < server.station_count; i++)
        device_close(&server.stations[i].device);
    free(server.stations);
    accounts_release(&server);
    reloader_release(&server.reloader);
    return EXIT_SUCCESS;
}
