/* The request that shows a kernel as it is built. */
#include "daemon/params/cell.h"
#include "daemon/params/set.h"
#include "daemon/requests/requests.h"
#include "daemon/requests/tuning.h"
#include "daemon/trial/trial.h"
#include "protocol/wire/json.h"

struct listing {
    uv_work_t work;
    struct connection *connection;
    const struct device_info *device;
    struct program_key key;
    json_t *fields;
    struct error error;
};

static void build_in_pool(uv_work_t *work)
{
    struct listing *l = work->data;
    char options[PROGRAM_TEXT_SIZE], *source = NULL, *log = NULL;
    bool built = false;

    program_key_options(&l->key, l->device, options);
    l->error.status = program_key_source(&l->key, l->device, &source, &l->error);
    if (!l->error.status)
        l->error.status = trial_build_log(l->device, &l->key, &log, &built, &l->error);
    if (!l->error.status)
        l->fields =
            json_pack("{s:s, s:o, s:s, s:o, s:o, s:b}", "kernel", families[l->key.family]->name,
                      "device", json_text(l->device->name), "options", options, "source",
                      json_text(source), "log", json_text(log), "built", built);
    free(source);
    free(log);
}

static void built(uv_work_t *work, int status)
{
    struct listing *l = work->data;

    (void)status;
    connection_answer(l->connection, l->fields, &l->error);
    json_decref(l->fields);
    free(l);
}

static blasd_status read_word(const json_t *request, const char *key, const char *const words[],
                              int *index, struct error *err)
{
    const char *word = json_string_value(json_object_get(request, key));

    return find_word(key, word ? word : "", words, index, err);
}

static blasd_status read_cell(const json_t *request, const struct device_service *service,
                              struct cell *out, struct error *err)
{
    const char *names[FAMILY_COUNT + 1] = { NULL };
    int family = 0, precision = 0, size = 0;

    for (int f = 0; f < FAMILY_COUNT; f++)
        names[f] = families[f]->name;
    if (read_word(request, "kernel", names, &family, err) ||
        read_word(request, "precision", precision_names, &precision, err) ||
        read_word(request, "size", size_names, &size, err))
        return err->status;
    *out = cell_kernel((struct cell){ family, precision, size }, &service->params);
    if (cell_exists(*out, &service->device.info))
        return BLASD_OK;
    return FAIL(err, BLASD_UNSUPPORTED, "%s cannot run %s in precision %s",
                service->device.info.name, names[family], precision_names[precision]);
}

static blasd_status override(struct program_key *key, const char *name, const json_t *value,
                             struct error *err)
{
    struct set set = { .family = key->family, .tuning = key->tuning };
    const double number = any_number(value);
    struct error unknown;
    int bit = 0;

    if (find_word("variant", name, families[set.family]->variants, &bit, &unknown)) {
        if (set_value(&set, name, value, err))
            return error_prefix(err, "%s", families[set.family]->name);
        key->tuning = set.tuning;
    } else if (number == 0 || number == 1) {
        key->variant |= (unsigned)number << bit;
    } else {
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s must be 0 or 1", name);
    }
    return BLASD_OK;
}

static blasd_status read_key(const json_t *request, const struct device_service *service,
                             struct program_key *out, struct error *err)
{
    const struct family *family;
    struct cell cell = { 0 };
    const char *name;
    json_t *value;

    if (read_cell(request, service, &cell, err))
        return err->status;
    family = families[cell.family];
    *out = (struct program_key){ cell.family, cell.precision, 0, AT(service->params.tuning, cell) };
    json_object_foreach(json_object_get(request, "values"), name, value) {
        if (override(out, name, value, err))
            return err->status;
    }
    if (json_is_true(json_object_get(request, "preprocess"))) {
        const int index = family_preprocess_index(family);

        if (index < 0)
            return FAIL(err, BLASD_UNSUPPORTED,
                        "%s is not portable, and so never preprocessed; "
                        "the portable core is gemm_tiled",
                        family->name);
        out->tuning.value[index] = 1;
    }
    return family->check ? family->check(&out->tuning, cell.precision, &service->device.info, err)
                         : BLASD_OK;
}

blasd_status request_kernel(struct connection *c, const msgpack_object *request, json_t *fields,
                            struct error *err)
{
    struct device_service *service;
    struct listing *listing;
    struct program_key key;
    blasd_status status;
    json_t *members;

    (void)fields;
    if (require_operator(c, "have it build kernels", err))
        return err->status;
    service = service_asked_for(c->server, request, err);
    if (!service)
        return err->status;
    if (awaits_parameters(c))
        return BLASD_OK;
    members = json_from_message(request);
    status = read_key(members, service, &key, err);
    json_decref(members);
    if (status)
        return status;
    listing = malloc(sizeof *listing);
    if (!listing)
        return error_from_errno(err, "listing a kernel");
    *listing = (struct listing){
        .work.data = listing, .connection = c, .device = &service->device.info, .key = key
    };
    uv_queue_work(&c->server->loop, &listing->work, build_in_pool, built);
    connection_hold(c);
    return BLASD_OK;
}
