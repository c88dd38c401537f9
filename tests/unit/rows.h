/* Assertions on what follows from a call's row. */
#ifndef TESTS_UNIT_ROWS_H
#define TESTS_UNIT_ROWS_H

#include "protocol/routines/call.h"
#include "protocol/wire/message.h"
#include "tests/testing.h"

static inline void assert_operand(const struct call *call, int operand, enum access access,
                                  int64_t bytes)
{
    struct footprint f;
    struct error err;

    assert_int_equal(call_check(call, &err), BLASD_OK);
    f = call_footprint(call, operand);
    assert_int_equal(f.access, access);
    assert_int_equal(footprint_extent(&f), bytes);
}

static inline void assert_refused(const struct call *call, const char *words)
{
    struct error err;

    assert_int_equal(call_check(call, &err), BLASD_INVALID_ARGUMENT);
    assert_contains(err.text, words);
}

/* `keys` are the operands' names in the request. */
static inline void assert_survives_the_wire(const struct call *sent,
                                            const struct place places[MAX_OPERANDS],
                                            const char *const *keys, size_t key_count)
{
    struct place found[MAX_OPERANDS];
    size_t position = sizeof(uint32_t); /* after the frame's length */
    struct outbox out = { 0 };
    msgpack_unpacked frame;
    struct call received;
    struct error err;

    request_begin(&out, "call", REPLY_WANTED);
    put_call(&out, sent, places);
    frame_end(&out);
    msgpack_unpacked_init(&frame);
    assert_int_equal(msgpack_unpack_next(&frame, out.bytes.data, out.bytes.size, &position),
                     MSGPACK_UNPACK_SUCCESS);
    for (size_t i = 0; i < key_count; i++) {
        const msgpack_object *place = get_field(&frame.data, keys[i]);

        assert_true(place && place->via.array.ptr[0].via.i64 == places[i].memory);
    }
    if (sent->nrhs > 0)
        assert_int_equal(get_field(&frame.data, "nrhs")->via.i64, sent->nrhs);
    assert_int_equal(get_call(&frame.data, &received, found, &err), BLASD_OK);
    assert_memory_equal(&received, sent, sizeof *sent);
    assert_memory_equal(found, places, sizeof found);
    msgpack_unpacked_destroy(&frame);
    outbox_release(&out);
}

#endif
