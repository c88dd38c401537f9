#include "protocol/wire/frame.h"

#include <stdio.h>

enum { LENGTH_BYTES = 4, MAP16 = 0xde, RECEIVE_BYTES = 16 << 10 };

static int write_bytes(void *data, const char *bytes, size_t size)
{
    struct outbox *out = data;

    out->failed |= msgpack_sbuffer_write(&out->bytes, bytes, size) != 0;
    return 0;
}

static void store_big_endian(char *at, size_t size, size_t value)
{
    for (size_t i = 0; i < size; i++)
        at[i] = (char)(value >> 8 * (size - 1 - i));
}

static size_t load_big_endian(const char *at, size_t size)
{
    size_t value = 0;

    for (size_t i = 0; i < size; i++)
        value = value << 8 | (unsigned char)at[i];
    return value;
}

void frame_begin(struct outbox *out)
{
    static const char header[] = { 0, 0, 0, 0, (char)MAP16, 0, 0 };

    msgpack_packer_init(&out->packer, out, write_bytes);
    out->frame_start = out->bytes.size;
    out->fields = 0;
    write_bytes(out, header, sizeof header);
}

void frame_end(struct outbox *out)
{
    char *header;

    if (out->failed)
        return;
    header = out->bytes.data + out->frame_start;
    store_big_endian(header, LENGTH_BYTES, out->bytes.size - out->frame_start - LENGTH_BYTES);
    store_big_endian(header + LENGTH_BYTES + 1, 2, out->fields);
}

msgpack_packer *put_key(struct outbox *out, const char *key)
{
    out->fields++;
    msgpack_pack_str_with_body(&out->packer, key, strlen(key));
    return &out->packer;
}

void put_bool(struct outbox *out, const char *key, bool value)
{
    (value ? msgpack_pack_true : msgpack_pack_false)(put_key(out, key));
}

void put_int(struct outbox *out, const char *key, int64_t value)
{
    msgpack_pack_int64(put_key(out, key), value);
}

void put_real(struct outbox *out, const char *key, double value)
{
    msgpack_pack_double(put_key(out, key), value);
}

void put_text(struct outbox *out, const char *key, const char *text)
{
    msgpack_pack_str_with_body(put_key(out, key), text, strlen(text));
}

void outbox_drop(struct outbox *out, size_t count)
{
    out->bytes.size -= count;
    if (out->bytes.size > 0)
        memmove(out->bytes.data, out->bytes.data + count, out->bytes.size);
}

void outbox_release(struct outbox *out)
{
    msgpack_sbuffer_destroy(&out->bytes);
    *out = (struct outbox){ 0 };
}

size_t inbox_frame_size(const struct inbox *in)
{
    return in->end - in->start < LENGTH_BYTES
               ? 0
               : load_big_endian(in->bytes + in->start, LENGTH_BYTES);
}

static void move_to_front(struct inbox *in)
{
    if (in->start == 0)
        return;
    memmove(in->bytes, in->bytes + in->start, in->end - in->start);
    in->end -= in->start;
    in->start = 0;
}

static bool resize(struct inbox *in, size_t capacity)
{
    char *bytes = realloc(in->bytes, capacity);

    if (bytes) {
        in->bytes = bytes;
        in->capacity = capacity;
    }
    return bytes != NULL;
}

/* Room for all that has arrived, the rest of the first frame, and the start of others. */
static size_t useful_capacity(const struct inbox *in, size_t frame_size)
{
    const size_t held = in->end - in->start;

    return (held > frame_size ? held : frame_size) + RECEIVE_BYTES;
}

void inbox_shrink(struct inbox *in, size_t frame_size)
{
    const size_t useful = useful_capacity(in, frame_size);

    msgpack_unpacked_destroy(&in->frame);
    if (in->capacity > useful + RECEIVE_BYTES) {
        move_to_front(in);
        resize(in, useful);
    }
}

char *inbox_space(struct inbox *in, size_t *size)
{
    if (in->start == in->end && in->capacity > MIB) {
        const size_t max_frame = in->max_frame;

        inbox_release(in);
        in->max_frame = max_frame;
    }
    move_to_front(in);
    /* Grows with what has arrived, not with what a header promises. */
    if (in->capacity - in->end < RECEIVE_BYTES / 2) {
        const size_t doubled = 2 * in->end + RECEIVE_BYTES;
        const size_t useful = useful_capacity(in, inbox_frame_size(in));

        if (!resize(in, doubled < useful ? doubled : useful))
            return NULL;
    }
    *size = in->capacity - in->end;
    return in->bytes + in->end;
}

/* What follows a MessagePack tag. */
struct tag {
    size_t count_bytes; /* a count of this width, unless the tag itself holds it */
    size_t count;
    size_t fixed_bytes;
    size_t values_each; /* the count is of arrays' (1) or maps' (2) members, or else of bytes */
};

static struct tag read_tag(unsigned char t)
{
    if (t >= 0x80 && t <= 0x9f)
        return (struct tag){ .count = t & 0xf, .values_each = t < 0x90 ? 2 : 1 };
    if (t >= 0xa0 && t <= 0xbf)
        return (struct tag){ .count = t & 0x1f };
    if (t >= 0xc4 && t <= 0xc9) /* bin, ext */
        return (struct tag){ .count_bytes = 1U << (t - 0xc4) % 3, .fixed_bytes = t >= 0xc7 };
    if (t >= 0xca && t <= 0xd3) /* float, uint, int */
        return (struct tag){ .fixed_bytes = 1U << t % 4 };
    if (t >= 0xd4 && t <= 0xd8) /* fixext */
        return (struct tag){ .fixed_bytes = 1 + (1U << (t - 0xd4)) };
    if (t >= 0xd9 && t <= 0xdb) /* str */
        return (struct tag){ .count_bytes = 1U << (t - 0xd9) };
    if (t >= 0xdc && t <= 0xdf) /* array, map */
        return (struct tag){ .count_bytes = t % 2 ? 4 : 2, .values_each = t < 0xde ? 1 : 2 };
    return (struct tag){ 0 };
}

/*
 * Whether the bytes hold exactly one value, of bounded size. msgpack-c allocates for as many
 * members as a header declares, so five bytes could otherwise ask it for 256 GiB.
 */
static bool is_one_value(const char *bytes, size_t size)
{
    size_t at = 0, seen = 0, declared = 1;

    for (; seen < declared; seen++) {
        struct tag tag;

        if (at >= size)
            return false;
        tag = read_tag((unsigned char)bytes[at++]);
        if (tag.count_bytes > size - at)
            return false;
        tag.count += load_big_endian(bytes + at, tag.count_bytes);
        at += tag.count_bytes + tag.fixed_bytes + (tag.values_each ? 0 : tag.count);
        declared += tag.values_each * tag.count;
        if (declared > MAX_FRAME_VALUES)
            return false;
    }
    return at == size;
}

blasd_status inbox_peek(struct inbox *in, const msgpack_object **map, struct error *err)
{
    const size_t held = in->end - in->start;
    const size_t limit = in->max_frame ? in->max_frame : MAX_FRAME_BYTES;
    const char *body;
    size_t size;

    *map = NULL;
    if (held < LENGTH_BYTES)
        return BLASD_OK;
    size = inbox_frame_size(in);
    if (size > limit)
        return FAIL(err, BLASD_LIMIT, "a frame of %zu bytes is over the limit of %zu (--max-frame)",
                    size, limit);
    if (held - LENGTH_BYTES < size)
        return BLASD_OK;
    body = in->bytes + in->start + LENGTH_BYTES;
    if (!is_one_value(body, size) ||
        msgpack_unpack_next(&in->frame, body, size, NULL) != MSGPACK_UNPACK_SUCCESS ||
        in->frame.data.type != MSGPACK_OBJECT_MAP)
        return FAIL(err, BLASD_PROTOCOL_ERROR,
                    "a frame is not one MessagePack map of at most %d values", MAX_FRAME_VALUES);
    *map = &in->frame.data;
    return BLASD_OK;
}

void inbox_consume(struct inbox *in)
{
    in->start += LENGTH_BYTES + inbox_frame_size(in);
}

void inbox_release(struct inbox *in)
{
    msgpack_unpacked_destroy(&in->frame);
    free(in->bytes);
    *in = (struct inbox){ 0 };
}

static bool text_is(const msgpack_object *value, const char *text, size_t size)
{
    return value && value->type == MSGPACK_OBJECT_STR && value->via.str.size == size &&
           (size == 0 ||
            (*value->via.str.ptr == *text && memcmp(value->via.str.ptr, text, size) == 0));
}

bool text_equals(const msgpack_object *value, const char *text)
{
    return text_is(value, text, strlen(text));
}

const msgpack_object *get_field(const msgpack_object *map, const char *key)
{
    const size_t size = strlen(key);

    for (uint32_t i = 0; i < map->via.map.size; i++)
        if (text_is(&map->via.map.ptr[i].key, key, size))
            return &map->via.map.ptr[i].val;
    return NULL;
}

bool as_bool(const msgpack_object *value, bool *out)
{
    if (!value || value->type != MSGPACK_OBJECT_BOOLEAN)
        return false;
    *out = value->via.boolean;
    return true;
}

bool as_int(const msgpack_object *value, int64_t *out)
{
    if (!value || !(value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
                    (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.i64 >= 0)))
        return false;
    *out = value->via.i64;
    return true;
}

bool as_real(const msgpack_object *value, double *out)
{
    int64_t whole;

    if (value && (value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64))
        *out = value->via.f64;
    else if (as_int(value, &whole))
        *out = (double)whole;
    else
        return false;
    return true;
}

bool as_text(const msgpack_object *value, char *out, size_t size)
{
    if (!value || value->type != MSGPACK_OBJECT_STR)
        return false;
    snprintf(out, size, "%.*s", (int)value->via.str.size,
             value->via.str.size ? value->via.str.ptr : "");
    return true;
}
