/* The daemon checks a batch's lists for itself, whatever the client has done. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/transport/link.h"
#include "tests/testing.h"

enum { TIMEOUT_SECONDS = 60, ITEMS = 5, FLOATS = 100, LENGTH = 10 };

static struct link client;
static struct error err;

static int connect_and_allocate(void **state)
{
    (void)state;
    if (link_open(&client, NULL, DEVICE_ANY, TIMEOUT_SECONDS, NULL, &err))
        return 1;
    client.timeout = TIMEOUT_SECONDS;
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
    const struct place places[MAX_OPERANDS] = { { 1, 0 }, { 1, 0 } };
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
}

static void put_placed(const char *key, int handle, int64_t offset)
{
    msgpack_packer *packer = put_key(&client.out, key);

    msgpack_pack_array(packer, 2);
    msgpack_pack_int(packer, handle);
    msgpack_pack_int64(packer, offset);
}

static void *attach(int handle, int64_t bytes)
{
    const int fd = memfd_create("lists", MFD_ALLOW_SEALING);
    void *start;

    assert_int_equal(ftruncate(fd, bytes) | fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
    start = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    request_begin(&client.out, "attach", REPLY_WANTED);
    put_int(&client.out, "memory", handle);
    put_int(&client.out, "bytes", bytes);
    frame_end(&client.out);
    assert_int_equal(link_send(&client, fd, &err) || link_receive(&client, NULL, &err), 0);
    close(fd);
    return start;
}

static void lists_in_memory_are_checked_to_their_end(void **state)
{
    enum { MANY = 100001, BYTES = MANY * sizeof(int64_t) };
    int64_t *offsets = attach(2, BYTES);
    static const struct {
        int64_t last, list_offset;
        int handle;
        const char *words;
    } cases[] = {
        { -1, 0, 2, "x_offsets (argument 4) has -1 for item 100000" },
        { FLOATS, 0, 2, "x (argument 3) needs 440 bytes" },
        { 0, 1, 2, "x_offsets (argument 4) needs 800008 bytes at offset 1" },
        { 0, 0, 3, "x_offsets (argument 4) is not in this connection's memory" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        offsets[MANY - 1] = cases[i].last;
        begin_axpys(MANY);
        put_placed("alphas", 2, 0);
        put_placed("x_offsets", cases[i].handle, cases[i].list_offset);
        assert_refused(BLASD_INVALID_ARGUMENT, cases[i].words);
    }
    begin_axpys(ITEMS);
    put_placed("alphas", 1, 0);
    assert_refused(BLASD_INVALID_ARGUMENT, "alphas (argument 2) must be in attached memory");
    munmap(offsets, BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_offset_is_checked),
        cmocka_unit_test(lists_must_be_whole),
        cmocka_unit_test(lists_in_memory_are_checked_to_their_end),
    };

    return cmocka_run_group_tests(tests, connect_and_allocate, disconnect);
}
