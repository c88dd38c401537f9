/* The frame decoder, on good, bad and random bytes. */
#include "protocol/wire/message.h"
#include "tests/testing.h"

static void feed(struct inbox *in, const void *bytes, size_t size)
{
    for (size_t fed = 0; fed < size;) {
        size_t room;
        char *space = inbox_space(in, &room);

        room = (size_t)min64((int64_t)room, (int64_t)(size - fed));
        memcpy(space, (const char *)bytes + fed, room);
        in->end += room;
        fed += room;
    }
}

static void feed_frame(struct inbox *in, const void *body, size_t size)
{
    const uint32_t length = htobe32((uint32_t)size);

    feed(in, &length, sizeof length);
    feed(in, body, size);
}

static const struct call sample = {
    .op = OP_GEMM,
    .precision = PREC_Z,
    .layout = BLASD_ROW_MAJOR,
    .transa = BLASD_CONJ_TRANS,
    .transb = BLASD_NO_TRANS,
    .m = 3,
    .n = 300,
    .k = 70000,
    .lda = (int64_t)1 << 33,
    .ldb = 300,
    .ldc = 301,
    .alpha = { 0.1, -2 },
    .beta = { 0, 1e300 },
};

static const struct place sample_places[MAX_OPERANDS] = { { 1, 0 }, { 2, 16 }, { 3, GIB * 8 } };

static void put_sample(struct outbox *out)
{
    request_begin(out, "call", REPLY_WANTED);
    put_call(out, &sample, sample_places);
    frame_end(out);
}

static void calls_survive_arriving_a_byte_at_a_time(void **state)
{
    struct outbox out = { 0 };
    struct inbox in = { 0 };
    int frames = 0;

    (void)state;
    put_sample(&out);
    put_sample(&out);
    for (size_t i = 1; i <= out.bytes.size; i++) {
        struct place places[MAX_OPERANDS];
        const msgpack_object *map;
        struct error err;
        struct call call;

        feed(&in, out.bytes.data + i - 1, 1);
        assert_int_equal(inbox_peek(&in, &map, &err), BLASD_OK);
        assert_int_equal(map != NULL, i % (out.bytes.size / 2) == 0);
        if (!map)
            continue;
        assert_int_equal(get_call(map, &call, places, &err), BLASD_OK);
        assert_memory_equal(&call, &sample, sizeof call);
        assert_memory_equal(places, sample_places, sizeof places);
        inbox_consume(&in);
        frames++;
    }
    assert_int_equal(frames, 2);
    outbox_release(&out);
    inbox_release(&in);
}

static void an_oversized_frame_is_refused_by_its_length_alone(void **state)
{
    (void)state;
    for (uint32_t excess = 0; excess <= 1; excess++) {
        const uint32_t length = htobe32(MAX_FRAME_BYTES + excess);
        struct inbox in = { 0 };
        const msgpack_object *map;
        struct error err;

        feed(&in, &length, sizeof length);
        assert_int_equal(inbox_peek(&in, &map, &err), excess ? BLASD_LIMIT : BLASD_OK);
        assert_true(in.capacity < MIB);
        inbox_release(&in);
    }
}

static void anything_but_one_whole_map_is_refused(void **state)
{
    static const char *const bodies[] = {
        "",
        "\x90",                              /* an array */
        "\x80\x80",                          /* two maps */
        "\x81\xa1k",                         /* a key without a value */
        "\x81\xa1k\xa5up",                   /* text cut short */
        "\x81\xa1k\xc1",                     /* the unused tag */
        "\xdf\xff\xff\xff\xff",              /* four billion members */
        "\x81\xa1k\xdd\x7f\xff\xff\xff\x01", /* likewise, within */
    };

    (void)state;
    for (size_t i = 0; i < COUNT(bodies); i++) {
        struct inbox in = { 0 };
        const msgpack_object *map;
        struct error err;

        feed_frame(&in, bodies[i], strlen(bodies[i]));
        assert_int_equal(inbox_peek(&in, &map, &err), BLASD_PROTOCOL_ERROR);
        inbox_release(&in);
    }
}

/* Whatever is accepted must be safe to compute with; the sanitizers watch the rest. */
static void damaged_calls_are_refused_or_sound(void **state)
{
    unsigned short seed[3] = { 1, 2, 3 };
    struct outbox out = { 0 };
    int accepted = 0, refused = 0;

    (void)state;
    put_sample(&out);
    for (int trial = 0; trial < 100000; trial++) {
        const size_t size = out.bytes.size - sizeof(uint32_t);
        struct place places[MAX_OPERANDS];
        struct inbox in = { 0 };
        const msgpack_object *map;
        struct error err;
        struct call call;
        char body[512];

        memcpy(body, out.bytes.data + sizeof(uint32_t), size);
        for (int hits = trial % 3; hits >= 0; hits--)
            body[(size_t)nrand48(seed) % size] = (char)nrand48(seed);
        feed_frame(&in, body, size);
        if (inbox_peek(&in, &map, &err) || get_call(map, &call, places, &err)) {
            refused++;
        } else {
            accepted++;
            for (int i = 0; i < MAX_OPERANDS; i++) {
                const struct footprint f = call_footprint(&call, i);

                assert_in_range(footprint_extent(&f), 0, MAX_EXTENT);
            }
        }
        inbox_release(&in);
    }
    assert_true(accepted > 1000 && refused > 1000);
    outbox_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_survive_arriving_a_byte_at_a_time),
        cmocka_unit_test(an_oversized_frame_is_refused_by_its_length_alone),
        cmocka_unit_test(anything_but_one_whole_map_is_refused),
        cmocka_unit_test(damaged_calls_are_refused_or_sound),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
