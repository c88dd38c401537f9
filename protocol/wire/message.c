#include "protocol/wire/message.h"

void request_begin(struct outbox *out, const char *op, enum reply reply)
{
    frame_begin(out);
    put_text(out, "op", op);
    if (reply == REPLY_NONE)
        put_bool(out, "reply", false);
}

static void put_reals(struct outbox *out, const char *key, const double *values, size_t count)
{
    msgpack_packer *packer = put_key(out, key);

    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++)
        msgpack_pack_double(packer, values[i]);
}

static void put_place(struct outbox *out, const char *key, struct place place)
{
    msgpack_packer *packer = put_key(out, key);

    msgpack_pack_array(packer, 2);
    msgpack_pack_int64(packer, place.memory);
    msgpack_pack_int64(packer, place.offset);
}

static void put_scalar(struct outbox *out, const struct call *call, enum param p)
{
    const struct scalar s = call_scalar(call, p);

    if (routine_scalar_is_complex(&routines[call->op], call->precision, p))
        put_reals(out, param_name(p), (double[]){ s.re, s.im }, 2);
    else
        put_real(out, param_name(p), s.re);
}

static void put_list(struct outbox *out, const struct call *call, enum param p)
{
    const struct list *list = call_list(call, p);

    if (!list->values)
        return;
    if (list->place.memory)
        put_place(out, param_name(p), list->place);
    else
        msgpack_pack_bin_with_body(put_key(out, param_name(p)), list->values,
                                   (size_t)(call->batch_count * call_list_element(call, p)));
}

void put_call(struct outbox *out, const struct call *call, const struct place *places)
{
    const struct routine *r = &routines[call->op];

    put_text(out, "routine", r->name);
    put_text(out, "precision", precision_name(call->precision));
    for (const enum param *p = r->params; *p; p++) {
        if (param_is(*p, KINDS_INTEGER))
            put_int(out, param_name(*p), call_integer(call, *p));
        else if (param_is(*p, KIND_SCALAR))
            put_scalar(out, call, *p);
        else if (param_is(*p, KIND_ROTATION))
            put_reals(out, param_name(*p), call->rotation, COUNT(call->rotation));
        else if (param_is(*p, KINDS_LIST))
            put_list(out, call, *p);
        else if (places && places[routine_operand(r, *p)].memory)
            put_place(out, routine_param_name(r, *p), places[routine_operand(r, *p)]);
    }
}

void put_copy(struct outbox *out, const struct copy *copy)
{
    put_place(out, "to", copy->to);
    put_place(out, "from", copy->from);
    put_int(out, "width", copy->width);
    if (copy->height != 1) {
        put_int(out, "height", copy->height);
        put_int(out, "to_pitch", copy->to_pitch);
        put_int(out, "from_pitch", copy->from_pitch);
    }
}

void put_outcome(struct outbox *out, const struct error *err)
{
    put_int(out, "status", err ? err->status : BLASD_OK);
    if (err && err->status)
        put_text(out, "message", err->text);
}

static const msgpack_object *members(const msgpack_object *value, size_t count)
{
    return value && value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size == count
               ? value->via.array.ptr
               : NULL;
}

static bool as_reals(const msgpack_object *value, double *out, size_t count)
{
    const msgpack_object *member = members(value, count);

    for (size_t i = 0; i < count; i++)
        if (!member || !as_real(&member[i], &out[i]))
            return false;
    return true;
}

static bool as_place(const msgpack_object *value, struct place *out)
{
    const msgpack_object *pair = members(value, 2);

    return pair && as_int(&pair[0], &out->memory) && as_int(&pair[1], &out->offset);
}

static bool as_integer(const msgpack_object *value, struct call *call, enum param p)
{
    int64_t integer;

    if (!as_int(value, &integer))
        return false;
    call_set_integer(call, p, integer);
    return true;
}

static bool as_scalar(const msgpack_object *value, struct call *call, enum param p)
{
    double parts[2] = { 0, 0 };

    if (!as_real(value, &parts[0]) &&
        !(routine_scalar_is_complex(&routines[call->op], call->precision, p) &&
          as_reals(value, parts, 2)))
        return false;
    /* Rounded here, so that the tests for 0 and 1 see what the kernel will. */
    for (int i = 0; i < 2 && !precision_is_double(call->precision); i++)
        parts[i] = (float)parts[i];
    call_set_scalar(call, p, (struct scalar){ parts[0], parts[1] });
    return true;
}

static bool as_param(const msgpack_object *value, struct call *call, enum param p,
                     struct place places[MAX_OPERANDS])
{
    if (param_is(p, KINDS_INTEGER))
        return as_integer(value, call, p);
    if (param_is(p, KIND_OPERAND))
        return !value || as_place(value, &places[routine_operand(&routines[call->op], p)]);
    if (param_is(p, KIND_ROTATION))
        return as_reals(value, call->rotation, COUNT(call->rotation));
    return param_is(p, KINDS_LIST) || as_scalar(value, call, p);
}

blasd_status get_call(const msgpack_object *map, struct call *call,
                      struct place places[MAX_OPERANDS], struct error *err)
{
    const msgpack_object *routine = get_field(map, "routine");
    const msgpack_object *precision = get_field(map, "precision");

    *call = (struct call){ 0 };
    memset(places, 0, MAX_OPERANDS * sizeof *places);
    while (call->op < OP_COUNT && !text_equals(routine, routines[call->op].name))
        call->op++;
    while (call->precision < PREC_COUNT && !text_equals(precision, precision_name(call->precision)))
        call->precision++;
    if (call->op == OP_COUNT || !precision_in(call->precision, routines[call->op].precisions)) {
        char name[32] = "", letter[8] = "";

        as_text(routine, name, sizeof name);
        as_text(precision, letter, sizeof letter);
        return FAIL(err, BLASD_UNSUPPORTED, "the daemon has no routine \"%s\" in precision \"%s\"",
                    name, letter);
    }
    for (const enum param *p = routines[call->op].params; *p; p++)
        if (!as_param(get_field(map, routine_param_name(&routines[call->op], *p)), call, *p,
                      places)) {
            error_set(err, BLASD_INVALID_ARGUMENT, "is missing, or of the wrong type");
            return call_blame(call, *p, err);
        }
    return call_check(call, err);
}

blasd_status get_list(const msgpack_object *map, struct call *call, enum param list,
                      struct error *err)
{
    const msgpack_object *value = get_field(map, param_name(list));
    const long long bytes = call->batch_count * call_list_element(call, list);
    struct place *place = &call_edit_list(call, list)->place;

    if (value && value->type == MSGPACK_OBJECT_BIN && value->via.bin.size == bytes) {
        call_edit_list(call, list)->values = value->via.bin.ptr;
        return BLASD_OK;
    }
    if (value ? as_place(value, place) && place->memory : param_is(list, KIND_OFFSET_LIST))
        return BLASD_OK;
    return FAIL(err, BLASD_INVALID_ARGUMENT, "must be a bin of %lld bytes, or a place", bytes);
}

blasd_status get_int(const msgpack_object *map, const char *key, int64_t min, int64_t max,
                     int64_t *out, struct error *err)
{
    if (as_int(get_field(map, key), out) && *out >= min && *out <= max)
        return BLASD_OK;
    return FAIL(err, BLASD_INVALID_ARGUMENT, "%s must be an integer from %lld to %lld", key,
                (long long)min, (long long)max);
}

blasd_status get_copy(const msgpack_object *map, struct copy *copy, struct error *err)
{
    *copy = (struct copy){ .height = 1 };
    if (!as_place(get_field(map, "to"), &copy->to) ||
        !as_place(get_field(map, "from"), &copy->from))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "to and from must each be [memory, offset]");
    if (get_int(map, "width", 1, MAX_EXTENT, &copy->width, err))
        return err->status;
    copy->to_pitch = copy->from_pitch = copy->width;
    if (get_field(map, "height") &&
        (get_int(map, "height", 1, MAX_EXTENT, &copy->height, err) ||
         get_int(map, "to_pitch", copy->width, MAX_EXTENT, &copy->to_pitch, err) ||
         get_int(map, "from_pitch", copy->width, MAX_EXTENT, &copy->from_pitch, err)))
        return err->status;
    return BLASD_OK;
}

struct quote get_quote(const msgpack_object *map)
{
    struct quote quote = { 0 };

    as_bool(get_field(map, "ready"), &quote.ready);
    as_real(get_field(map, "seconds"), &quote.seconds);
    as_real(get_field(map, "backlog"), &quote.backlog);
    as_real(get_field(map, "link"), &quote.link);
    return quote;
}

blasd_status get_outcome(const msgpack_object *map, struct error *err)
{
    int64_t status;

    if (get_int(map, "status", 0, INT16_MAX, &status, err))
        return FAIL(err, BLASD_PROTOCOL_ERROR, "a reply has no status");
    if (status == BLASD_OK)
        return BLASD_OK;
    error_set(err, (blasd_status)status, "%s", status_text((blasd_status)status));
    as_text(get_field(map, "message"), err->text, sizeof err->text);
    return (blasd_status)status;
}

int64_t copy_extent(const struct copy *copy, int64_t pitch)
{
    const struct footprint f = {
        .access = ACCESS_READ,
        .element = 1,
        .rows = copy->width,
        .cols = copy->height,
        .pitch = pitch,
    };

    return footprint_extent(&f);
}
