/* Reports are JSON values at both ends, and MessagePack in between. Not in the client libraries. */
#ifndef PROTOCOL_WIRE_JSON_H
#define PROTOCOL_WIRE_JSON_H

#include <jansson.h>

#include "protocol/wire/frame.h"

/* Adds each member of `object` to the frame as a field. */
void put_members(struct outbox *out, json_t *object);

/* The caller owns the result. What JSON cannot hold becomes null. */
json_t *json_from_message(const msgpack_object *value);

/* json_string for text of unknown origin: if it is not UTF-8, its non-ASCII bytes become "?". */
json_t *json_text(const char *text);

#endif
