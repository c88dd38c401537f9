/* Frames: a 4-byte big-endian length, then one MessagePack map. */
#ifndef PROTOCOL_WIRE_FRAME_H
#define PROTOCOL_WIRE_FRAME_H

#include <msgpack.h>

#include "protocol/util/error.h"
#include "protocol/util/util.h"

enum { PROTOCOL_VERSION = 1 };

/* Room for a parameter file of the largest size. Values are counted too, as each one grows to 24
 * bytes when it is unpacked. */
#define MAX_FRAME_BYTES (17 * MIB)
enum { MAX_FRAME_VALUES = 1 << 18 };

/* Frames being written. All zeros is an empty outbox. */
struct outbox {
    msgpack_sbuffer bytes;
    msgpack_packer packer;
    size_t frame_start;
    unsigned fields;
    bool failed; /* out of memory: the contents are not to be sent */
};

void frame_begin(struct outbox *out);

/* May be called again, after more fields have been added to the last frame. */
void frame_end(struct outbox *out);

/* Starts a field, whose value the caller then gives to the packer. */
msgpack_packer *put_key(struct outbox *out, const char *key);

void put_bool(struct outbox *out, const char *key, bool value);
void put_int(struct outbox *out, const char *key, int64_t value);
void put_real(struct outbox *out, const char *key, double value);
void put_text(struct outbox *out, const char *key, const char *text);

/* Drops the first `count` bytes, between frames. */
void outbox_drop(struct outbox *out, size_t count);
void outbox_release(struct outbox *out);

/* Bytes being read. All zeros is an empty inbox. */
struct inbox {
    char *bytes;
    size_t start, end, capacity;
    size_t max_frame; /* 0 for MAX_FRAME_BYTES */
    msgpack_unpacked frame;
};

/* Where to receive into, or NULL if out of memory. Add what arrives to `end`. Ends a peek. */
char *inbox_space(struct inbox *in, size_t *size);

/* The size that the first frame declares, or 0 if that has not arrived. */
size_t inbox_frame_size(const struct inbox *in);

/* Frees what a frame of that size does not need, keeping all that has arrived. Ends a peek. */
void inbox_shrink(struct inbox *in, size_t frame_size);

/* Sets *map to the first frame, or to NULL if it is incomplete. Fails if it is malformed. */
blasd_status inbox_peek(struct inbox *in, const msgpack_object **map, struct error *err);

/* Moves past the frame that was peeked at, which stays valid until the next peek or receive. */
void inbox_consume(struct inbox *in);
void inbox_release(struct inbox *in);

/* NULL if the map lacks the key. */
const msgpack_object *get_field(const msgpack_object *map, const char *key);

/* These accept NULL. Each returns false, leaving *out, unless the value has the type. */
bool as_bool(const msgpack_object *value, bool *out);
bool as_int(const msgpack_object *value, int64_t *out);
bool as_real(const msgpack_object *value, double *out);
bool as_text(const msgpack_object *value, char *out, size_t size); /* cut to fit */
bool text_equals(const msgpack_object *value, const char *text);

#endif
