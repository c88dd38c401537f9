/* The daemon checks a batch's lists for itself, whatever the client has done. */
#include "client/link.h"
#include "tests/testing.h"

enum { PATIENCE_SECONDS = 60, ITEMS = 5, FLOATS = 100, LENGTH = 10 };

static struct link client;
static struct error err;

static int connect_and_allocate(void **state)
{
    (void)state;
    if (link_open(&client, NULL, DEVICE_ANY, PATIENCE_SECONDS, NULL, &err))
        return 1;
    client.patience = PATIENCE_SECONDS;
    request_begin(&client.out, "alloc", REPLY_WANTED);
    put_int(&client.out, "memory", 1);
    put_int(&client.out, "bytes", FLOATS * sizeof(float));
    return link_ask(&client, NULL, &err);
}

static int disconnect(void **state)
{
    (void)state;
    link_close(&client);
    return 0;
}

/* Both operands start where the memory does. */
static void begin_axpys(int64_t count)
{
    const struct place places[OPERAND_COUNT] = { [OPERAND_X] = { 1, 0 }, [OPERAND_Y] = { 1, 0 } };
    const struct call call = { OP_AXPY_BATCHED, PREC_S,    .n = LENGTH,
                               .incx = 1,       .incy = 1, .batch_count = count };

    request_begin(&client.out, "call", REPLY_WANTED);
    put_call(&client.out, &call, places);
}

static void put_list(const char *key, const void *values, size_t bytes)
{
    msgpack_pack_bin_with_body(put_key(&client.out, key), values, bytes);
}

static void assert_refused(blasd_status status, const char *words)
{
    assert_int_equal(link_ask(&client, NULL, &err), status);
    assert_contains(err.text, words);
}

static void every_offset_is_checked(void **state)
{
    static const float alphas[FLOATS];
    static const char *const lists[] = { "x_offsets", "y_offsets" };
    static const struct {
        int64_t offset;
        const char *words;
    } faults[] = {
        { FLOATS - LENGTH, NULL },        { FLOATS - LENGTH + 1, "needs 404 bytes" },
        { -1, "has -1 for item" },        { (int64_t)1 << 56, "2^56 bytes" },
        { (int64_t)1 << 62, "for item" }, { INT64_MIN, "for item" },
    };

    (void)state;
    for (int i = 0; i < 2 * ITEMS; i++)
        for (size_t f = 0; f < COUNT(faults); f++) {
            int64_t offsets[ITEMS] = { 0, 10, 20, 30, 40 };

            offsets[i / 2] = faults[f].offset;
            begin_axpys(ITEMS);
            put_list("alphas", alphas, ITEMS * sizeof *alphas);
            put_list(lists[i % 2], offsets, sizeof offsets);
            if (faults[f].words)
                assert_refused(BLASD_INVALID_ARGUMENT, faults[f].words);
            else
                assert_int_equal(link_ask(&client, NULL, &err), BLASD_OK);
        }

    /* With no offsets, the items lie side by side. */
    begin_axpys(FLOATS / LENGTH + 1);
    put_list("alphas", alphas, (FLOATS / LENGTH + 1) * sizeof *alphas);
    assert_refused(BLASD_INVALID_ARGUMENT, "needs 440 bytes");
}

static void lists_must_be_whole(void **state)
{
    static const char zeros[8 * ITEMS];

    (void)state;
    begin_axpys(ITEMS);
    assert_refused(BLASD_INVALID_ARGUMENT, "alphas (argument 2) must be a bin of 20 bytes");
    begin_axpys(ITEMS);
    put_list("alphas", zeros, 4 * ITEMS);
    put_list("y_offsets", zeros, 8 * ITEMS - 1);
    assert_refused(BLASD_INVALID_ARGUMENT, "y_offsets (argument 7) must be a bin of 40 bytes");
    begin_axpys(ITEMS);
    put_int(&client.out, "alphas", 1);
    assert_refused(BLASD_INVALID_ARGUMENT, "must be a bin");
    begin_axpys(MAX_LISTED_ITEMS + 1);
    assert_refused(BLASD_LIMIT, "at most 262144 items");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_offset_is_checked),
        cmocka_unit_test(lists_must_be_whole),
    };

    return cmocka_run_group_tests(tests, connect_and_allocate, disconnect);
}
