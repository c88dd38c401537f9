/* The requests that tune a device, and that show its model and its kernels. See docs/tuning.md. */
#include "daemon/server/tuning.h"

#include "daemon/log.h"
#include "daemon/model/description.h"
#include "daemon/model/estimate.h"
#include "daemon/params/set.h"
#include "daemon/server/requests.h"
#include "daemon/tune/tuner.h"
#include "protocol/json.h"

/* It lasts until both the tuner and the connection are done with it. */
struct tune {
    struct server *server;
    struct station *station;
    struct connection *owner; /* NULL once that has closed */
    bool running;
    uv_work_t work;
    struct error error;
    struct tuner tuner;
};

static int64_t read_traffic(const void *context)
{
    const struct station *station = context;

    return station->jobs > 0 || worker_backlog(&station->worker) > 0 ? -1 : station->submissions;
}

static void free_if_over(struct tune *tune)
{
    if (tune->running || tune->owner)
        return;
    tune->server->tune = NULL;
    tuner_close(&tune->tuner);
    free(tune);
}

static void tune_in_pool(uv_work_t *work)
{
    struct tune *tune = work->data;

    tune->error.status = tuner_run(&tune->tuner, &tune->error);
}

static void tuned(uv_work_t *work, int status)
{
    struct tune *tune = work->data;

    (void)status;
    log_line("device %d: the tune %s", tune->station->device.info.index,
             tune->owner ? "is over" : "was abandoned");
    tune->running = false;
    free_if_over(tune);
}

void tuning_forget(struct connection *c)
{
    struct tune *tune = c->server->tune;

    if (!tune || tune->owner != c)
        return;
    tune->owner = NULL;
    tune->tuner.course = COURSE_ABANDON;
    free_if_over(tune);
}

struct station *station_asked_for(struct server *server, const msgpack_object *request,
                                  struct error *err)
{
    int64_t index = server->stations->device.info.index;
    struct station *station;

    if (get_field(request, "device") && get_int(request, "device", 0, INT32_MAX, &index, err))
        return NULL;
    station = server_station(server, index);
    if (!station)
        error_set(err, BLASD_INVALID_ARGUMENT,
                  "the daemon serves no device %lld; see `blasctl devices`", (long long)index);
    return station;
}

/* A routine's time is measured. It is shared among its shapes by the estimates of their calls. */
static void weigh_uses(const struct station *station, struct use uses[MAX_USES])
{
    memcpy(uses, station->usage.uses, sizeof station->usage.uses);
    for (int i = 0; i < MAX_USES; i++) {
        const struct call *call = &uses[i].call;
        const double measured = station->worker.tally.totals[call->op][call->precision].computing;

        if (uses[i].seconds > 0 && measured > 0)
            uses[i].seconds *= measured / station->usage.seconds[call->op][call->precision];
    }
}

static blasd_status read_precisions(const json_t *words, unsigned *bits, struct error *err)
{
    const json_t *word;
    size_t i;

    *bits = json_array_size(words) ? 0 : ~0U;
    json_array_foreach(words, i, word) {
        int index = 0;

        if (find_word("precision", json_is_string(word) ? json_string_value(word) : "",
                      precision_names, &index, err))
            return err->status;
        *bits |= 1U << index;
    }
    return BLASD_OK;
}

static blasd_status prepare(struct tune *tune, const json_t *request, struct error *err)
{
    const struct station *station = tune->station;
    struct tuner *tuner = &tune->tuner;
    struct agenda *agenda = &tuner->agenda;
    struct use uses[MAX_USES];

    weigh_uses(station, uses);
    agenda->device = &station->device.info;
    agenda->params = &station->params;
    agenda->settings = &tuner->settings;
    tuner->gpu = gpu_of_device(agenda->device, &tune->owner->description);
    tuner->cache = &tune->server->cache;
    tuner->scratch.max_bytes = 64 * MIB;
    snprintf(tuner->scratch.folder, sizeof tuner->scratch.folder, "%s/candidates",
             tune->server->options->state_dir);
    tuner->traffic = (struct traffic){ read_traffic, station };
    if (tune_settings_read(request, &tuner->settings, err) ||
        read_precisions(json_object_get(request, "precisions"), &agenda->precisions, err))
        return err->status;
    return agenda_draw_up(agenda, json_object_get(request, "routines"), uses, err);
}

blasd_status request_tune(struct connection *c, const msgpack_object *request, json_t *fields,
                          struct error *err)
{
    struct server *server = c->server;
    struct station *station;
    blasd_status status;
    struct tune *tune;
    json_t *members;

    if (require_operator(c, "tune it", err))
        return err->status;
    station = station_asked_for(server, request, err);
    if (!station)
        return err->status;
    if (server->tune)
        return FAIL(err, BLASD_LIMIT, "another tune is under way, and would disturb this one");
    if (awaits_parameters(c))
        return BLASD_OK;
    tune = calloc(1, sizeof *tune);
    if (!tune)
        return error_from_errno(err, "starting a tune");
    tune->server = server;
    tune->station = station;
    tune->owner = c;
    members = json_from_message(request);
    status = prepare(tune, members, err);
    json_decref(members);
    if (status) {
        free(tune);
        return status;
    }
    tuner_open(&tune->tuner);
    tune->running = true;
    tune->work.data = server->tune = tune;
    uv_queue_work(&server->loop, &tune->work, tune_in_pool, tuned);
    if (tune->tuner.gpu.figure[GPU_SMS] != station->device.info.compute_units)
        json_object_set_new(fields, "warning",
                            json_sprintf("the description has %lld SMs, and the device %lld",
                                         (long long)tune->tuner.gpu.figure[GPU_SMS],
                                         (long long)station->device.info.compute_units));
    log_line("device %d: tuning for uid %u", station->device.info.index, c->peer.uid);
    json_object_update_new(
        fields, json_pack("{s:i, s:o, s:i, s:f}", "index", station->device.info.index, "name",
                          json_text(station->device.info.name), "targets", tune->tuner.agenda.count,
                          "budget", tune->tuner.settings.budget));
    return BLASD_OK;
}

blasd_status request_tune_news(struct connection *c, const msgpack_object *request, json_t *fields,
                               struct error *err)
{
    struct tune *tune = c->server->tune;
    bool wind_up = false, over;
    blasd_status status;

    if (!tune || tune->owner != c)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "this connection has begun no tune");
    as_bool(get_field(request, "wind_up"), &wind_up);
    if (wind_up)
        tune->tuner.course = COURSE_WIND_UP;
    over = tuner_exchange(&tune->tuner, &tune->station->params, fields) && !tune->running;
    json_object_set_new(fields, "over", json_boolean(over));
    if (!over)
        return BLASD_OK;
    *err = tune->error;
    status = err->status;
    tuning_forget(c);
    return status;
}

blasd_status request_describe(struct connection *c, const msgpack_object *request, json_t *fields,
                              struct error *err)
{
    const msgpack_object *content = get_field(request, "content");
    char name[PATH_MAX];

    (void)fields;
    if (!as_text(get_field(request, "name"), name, sizeof name) || !content ||
        content->type != MSGPACK_OBJECT_BIN)
        return FAIL(err, BLASD_PROTOCOL_ERROR, "a description needs a name, and content as bytes");
    return description_read(&c->description, name, content->via.bin.ptr, content->via.bin.size,
                            err);
}

/* What the model makes of the values in force for large problems. */
static json_t *kernel_estimates(const struct station *station, const struct gpu *gpu)
{
    enum { SIDE = 4096 };
    const struct device_info *device = &station->device.info;
    json_t *rows = json_array();

    for (int i = 0; i < CELL_COUNT && !gpu->is_cpu; i++) {
        const struct cell cell = cell_at(i);
        const struct recipe recipe = { cell.family, cell.precision, 0,
                                       AT(station->params.tuning, cell) };
        struct estimate e;

        if (cell.size != SIZE_LARGE || !families[cell.family]->source ||
            !cell_exists(cell, device) || !cell_in_use(cell, &station->params))
            continue;
        e = estimate_recipe(gpu, device, &recipe, SIDE, SIDE, SIDE);
        json_array_append_new(
            rows,
            json_pack("{s:s, s:s, s:I, s:I, s:I, s:f}", "kernel", families[cell.family]->name,
                      "precision", precision_name(cell.precision), "items",
                      (json_int_t)e.demand.items, "local_bytes", (json_int_t)e.demand.local_bytes,
                      "registers", (json_int_t)e.demand.registers, "occupancy", e.occupancy));
    }
    return rows;
}

blasd_status request_model(struct connection *c, const msgpack_object *request, json_t *fields,
                           struct error *err)
{
    json_t *devices = json_array();

    (void)request, (void)err;
    for (int i = 0; i < c->server->station_count; i++) {
        const struct station *station = &c->server->stations[i];
        const struct device_info *device = &station->device.info;
        const struct gpu gpu = gpu_of_device(device, &c->description);
        json_t *report = gpu_report(&gpu);

        json_object_update_new(report, json_pack("{s:i, s:o, s:o}", "index", device->index, "name",
                                                 json_text(device->name), "kernels",
                                                 kernel_estimates(station, &gpu)));
        json_array_append_new(devices, report);
    }
    json_object_set_new(fields, "devices", devices);
    return BLASD_OK;
}
