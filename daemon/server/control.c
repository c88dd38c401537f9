/* The greeting, and the requests that inspect and manage the daemon. */
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/server/requests.h"
#include "protocol/json.h"

static int count_clients(const struct server *server)
{
    int clients = 0;

    for (int i = 0; i < server->station_count; i++)
        clients += server->stations[i].clients;
    return clients;
}

static json_t *describe_device(const struct station *station)
{
    const struct device_info *d = &station->device.info;

    return json_pack("{si so so so so ss ss sI sI sI sb sb si sI sf}", "index", d->index, "name",
                     json_text(d->name), "vendor", json_text(d->vendor), "version",
                     json_text(d->version), "driver", json_text(d->driver), "type", d->type,
                     "architecture", d->architecture, "compute_units", (json_int_t)d->compute_units,
                     "memory", (json_int_t)d->memory_bytes, "max_alloc",
                     (json_int_t)d->max_alloc_bytes, "double", d->has_double, "zero_copy",
                     d->zero_copy, "clients", station->clients, "calls", (json_int_t)station->calls,
                     "backlog", station_backlog(station));
}

static blasd_status assign_station(struct connection *c, const msgpack_object *request,
                                   struct error *err)
{
    const int64_t limit = c->server->options->max_connections;
    int64_t index = -1;

    if (get_field(request, "device") && get_int(request, "device", 0, INT32_MAX, &index, err))
        return err->status;
    if (count_clients(c->server) >= limit)
        return FAIL(err, BLASD_LIMIT,
                    "the daemon is full, with %lld clients; raise its --max-connections",
                    (long long)limit);
    c->station = server_station(c->server, index);
    if (!c->station)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "the daemon serves no device %lld; see `blasctl devices`", (long long)index);
    c->station->clients++;
    return BLASD_OK;
}

blasd_status request_hello(struct connection *c, const msgpack_object *request, json_t *fields,
                           struct error *err)
{
    bool control = false;
    int64_t version;

    if (get_int(request, "version", 1, INT64_MAX, &version, err))
        return FAIL(err, BLASD_PROTOCOL_ERROR, "hello must give a version of 1 or more");
    as_bool(get_field(request, "control"), &control);
    if (!control && assign_station(c, request, err))
        return err->status;
    c->greeted = true;
    json_object_set_new(fields, "version", json_integer(min64(version, PROTOCOL_VERSION)));
    if (c->station)
        json_object_set_new(fields, "device", describe_device(c->station));
    return BLASD_OK;
}

blasd_status request_status(struct connection *c, const msgpack_object *request, json_t *fields,
                            struct error *err)
{
    const struct server *server = c->server;
    json_int_t calls = 0, compiles = 0, compiling = 0, disk_hits = 0;
    json_t *devices = json_array();

    (void)request, (void)err;
    for (int i = 0; i < server->station_count; i++) {
        const struct station *station = &server->stations[i];

        calls += station->calls;
        compiles += station->shelf.compiles;
        compiling += station->shelf.reading + station->shelf.compiling;
        disk_hits += station->shelf.disk_hits;
        json_array_append_new(devices, describe_device(station));
    }
    json_object_update_new(
        fields,
        json_pack("{ss si si so so sf si sI sI sI sI sI so}", "release", PACKAGE_VERSION, "pid",
                  getpid(), "supervisor", getppid(), "socket", json_text(server->options->socket),
                  "state_dir", json_text(server->options->state_dir), "uptime",
                  now() - server->started, "clients", count_clients(server), "calls", calls,
                  "compiles", compiles, "compiling", compiling, "disk_hits", disk_hits,
                  "generation", (json_int_t)server->reloader.store.generation, "devices", devices));
    return BLASD_OK;
}

blasd_status request_stop(struct connection *c, const msgpack_object *request, json_t *fields,
                          struct error *err)
{
    (void)request, (void)fields;
    if (require_operator(c, "stop it", err))
        return err->status;
    server_stop(c->server);
    return BLASD_OK;
}

static void add_entry(const struct cache_entry *entry, void *list)
{
    json_array_append_new(list,
                          json_pack("{so sI so? so?}", "file", json_text(entry->file), "bytes",
                                    (json_int_t)entry->bytes, "device",
                                    entry->device ? json_text(entry->device) : NULL, "program",
                                    entry->program ? json_text(entry->program) : NULL));
}

blasd_status request_cache_list(struct connection *c, const msgpack_object *request, json_t *fields,
                                struct error *err)
{
    const struct cache *cache = &c->server->cache;
    json_t *entries = json_array();

    (void)request, (void)err;
    cache_list(cache, add_entry, entries);
    json_object_update_new(fields,
                           json_pack("{so sI so}", "folder", json_text(cache->folder), "max_bytes",
                                     (json_int_t)cache->max_bytes, "entries", entries));
    return BLASD_OK;
}

blasd_status request_cache_clear(struct connection *c, const msgpack_object *request,
                                 json_t *fields, struct error *err)
{
    int removed;

    (void)request;
    if (require_operator(c, "clear its cache", err) ||
        cache_clear(&c->server->cache, &removed, err))
        return err->status;
    for (int i = 0; i < c->server->station_count; i++)
        shelf_clear(&c->server->stations[i].shelf);
    log_line("cleared the program cache for uid %u", c->peer.uid);
    json_object_set_new(fields, "removed", json_integer(removed));
    return BLASD_OK;
}

blasd_status request_cache_warm(struct connection *c, const msgpack_object *request, json_t *fields,
                                struct error *err)
{
    const struct server *server = c->server;
    int programs = 0, missing = 0;

    (void)request;
    if (require_operator(c, "warm its cache", err))
        return err->status;
    /* Lesser devices get a client only on request, so they are left to compile on demand. */
    for (int i = 0; i < server->station_count; i++)
        if (server->stations[i].device.info.rank == server->stations[0].device.info.rank &&
            station_warm(&server->stations[i], &programs, &missing, err))
            return err->status;
    if (missing > 0)
        connection_park(c);
    json_object_set_new(fields, "programs", json_integer(programs));
    return BLASD_OK;
}
