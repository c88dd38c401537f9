/* The greeting, and the requests that manage the daemon. */
#include "daemon/log.h"
#include "daemon/server/placement.h"
#include "daemon/server/requests.h"
#include "protocol/json.h"

static blasd_status assign_station(struct connection *c, const msgpack_object *request,
                                   struct error *err)
{
    const int64_t limit = c->server->options->max_connections;
    int64_t index = -1;

    if (get_field(request, "device") && get_int(request, "device", 0, INT32_MAX, &index, err))
        return err->status;
    if (server_clients(c->server) >= limit)
        return FAIL(err, BLASD_LIMIT,
                    "the daemon is full, with %lld clients; raise its --max-connections",
                    (long long)limit);
    if (c->account->clients >= c->server->options->max_user_connections)
        return FAIL(err, BLASD_LIMIT,
                    "the daemon is full for uid %u, with %d clients; raise its "
                    "--max-user-connections",
                    c->peer.uid, c->account->clients);
    c->station = index < 0 ? place_client(c->server, get_field(request, "precision"))
                           : server_station(c->server, index);
    if (!c->station)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "the daemon serves no device %lld; see `blasctl devices`", (long long)index);
    c->session.user = &c->account->pooled[c->station->device.info.index];
    c->station->clients++;
    c->account->clients++;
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
    if (!control && c->in_reserve)
        return descriptors_exhausted(err);
    if (!control && assign_station(c, request, err))
        return err->status;
    c->greeted = true;
    json_object_set_new(fields, "version", json_integer(min64(version, PROTOCOL_VERSION)));
    json_object_set_new(fields, "max_frame", json_integer(c->server->options->max_frame_bytes));
    if (c->station)
        json_object_set_new(fields, "device", describe_device(c->station));
    return BLASD_OK;
}

blasd_status request_stop(struct connection *c, const msgpack_object *request, json_t *fields,
                          struct error *err)
{
    (void)request, (void)fields;
    if (require_operator(c, "stop it", err))
        return err->status;
    if (c->server->options->activated)
        return FAIL(err, BLASD_DENIED,
                    "systemd would start this daemon again for the next client; use `systemctl "
                    "stop blasd.socket`");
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

    (void)request;
    if (cache_list(cache, add_entry, entries, err)) {
        json_decref(entries);
        return err->status;
    }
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
