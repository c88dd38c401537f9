#include "protocol/wire/json.h"

static void pack(msgpack_packer *packer, json_t *value)
{
    const char *key;
    json_t *member;
    size_t index;

    switch (json_typeof(value)) {
    case JSON_OBJECT:
        msgpack_pack_map(packer, json_object_size(value));
        json_object_foreach(value, key, member) {
            msgpack_pack_str_with_body(packer, key, strlen(key));
            pack(packer, member);
        }
        break;
    case JSON_ARRAY:
        msgpack_pack_array(packer, json_array_size(value));
        json_array_foreach(value, index, member)
            pack(packer, member);
        break;
    case JSON_STRING:
        msgpack_pack_str_with_body(packer, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER:
        msgpack_pack_int64(packer, json_integer_value(value));
        break;
    case JSON_REAL:
        msgpack_pack_double(packer, json_real_value(value));
        break;
    case JSON_TRUE:
        msgpack_pack_true(packer);
        break;
    case JSON_FALSE:
        msgpack_pack_false(packer);
        break;
    case JSON_NULL:
        msgpack_pack_nil(packer);
    }
}

void put_members(struct outbox *out, json_t *object)
{
    const char *key;
    json_t *member;

    json_object_foreach(object, key, member)
        pack(put_key(out, key), member);
}

static json_t *text_of(const char *text, size_t size)
{
    json_t *value = json_stringn(size ? text : "", size);
    char *ascii;

    if (value || !(ascii = malloc(size + 1)))
        return value;
    for (size_t i = 0; i < size; i++)
        ascii[i] = (char)(text[i] & 0x80 ? '?' : text[i]);
    value = json_stringn(ascii, size);
    free(ascii);
    return value;
}

json_t *json_text(const char *text)
{
    return text_of(text, strlen(text));
}

/* msgpack-c bounds the depth. */
json_t *json_from_message(const msgpack_object *value)
{
    json_t *out = NULL;
    char key[256];
    int64_t whole;
    double real;

    if (value->type == MSGPACK_OBJECT_MAP) {
        out = json_object();
        for (uint32_t i = 0; i < value->via.map.size; i++)
            if (as_text(&value->via.map.ptr[i].key, key, sizeof key))
                json_object_set_new(out, key, json_from_message(&value->via.map.ptr[i].val));
    } else if (value->type == MSGPACK_OBJECT_ARRAY) {
        out = json_array();
        for (uint32_t i = 0; i < value->via.array.size; i++)
            json_array_append_new(out, json_from_message(&value->via.array.ptr[i]));
    } else if (value->type == MSGPACK_OBJECT_STR) {
        out = text_of(value->via.str.ptr, value->via.str.size);
    } else if (value->type == MSGPACK_OBJECT_BOOLEAN) {
        out = json_boolean(value->via.boolean);
    } else if (as_int(value, &whole)) {
        out = json_integer(whole);
    } else if (as_real(value, &real)) {
        out = json_real(real);
    }
    return out ? out : json_null();
}
