/* The fields of the messages that carry calls, copies and outcomes. See docs/internals/protocol.md.
 */
#ifndef PROTOCOL_WIRE_MESSAGE_H
#define PROTOCOL_WIRE_MESSAGE_H

#include "protocol/routines/call.h"
#include "protocol/wire/frame.h"

/* Clients choose their memory handles, from 1 to this. */
enum { MAX_HANDLE = 1 << 16 };

/* Of a named matrix. */
enum { MAX_NAME_BYTES = 255 };

/* `height` rows of `width` bytes. Pitches are in bytes too. */
struct copy {
    struct place to, from;
    int64_t width, height, to_pitch, from_pitch;
};

/* What the daemon expects of a call. */
struct quote {
    bool ready;     /* if not, it has begun to get ready, and the rest is 0 */
    double seconds; /* on the device */
    double backlog; /* seconds of work already accepted */
    double link;    /* bytes a second between shared and device memory */
};

/* Whether the sender reads a reply, or leaves a failure to the next request that has one. */
enum reply { REPLY_NONE, REPLY_WANTED };

/* Begins a frame, which the caller ends. */
void request_begin(struct outbox *out, const char *op, enum reply reply);

/* `places` may be NULL; a place whose handle is 0 is left out. */
void put_call(struct outbox *out, const struct call *call, const struct place *places);
void put_copy(struct outbox *out, const struct copy *copy);

/* `err` is NULL, or has BLASD_OK, for success. */
void put_outcome(struct outbox *out, const struct error *err);

/* These check types and ranges; get_call also runs call_check. Handles are not looked up. */
blasd_status get_call(const msgpack_object *map, struct call *call,
                      struct place places[MAX_OPERANDS], struct error *err);
blasd_status get_copy(const msgpack_object *map, struct copy *copy, struct error *err);
blasd_status get_int(const msgpack_object *map, const char *key, int64_t min, int64_t max,
                     int64_t *out, struct error *err);
struct quote get_quote(const msgpack_object *map);

/*
 * get_call leaves out a batch's lists. This points one into the frame, or sets its place, and reads
 * none of its values. The error's text is a predicate, for the caller to give a subject.
 */
blasd_status get_list(const msgpack_object *map, struct call *call, enum param list,
                      struct error *err);

/* The reply's status, with its message in *err. */
blasd_status get_outcome(const msgpack_object *map, struct error *err);

/* Bytes from the first row's start to the last one's end; INT64_MAX on overflow. */
int64_t copy_extent(const struct copy *copy, int64_t pitch);

#endif
