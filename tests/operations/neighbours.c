/* One client against another, on the wire. sharing.sh starts the daemon, with these limits. */
#include <signal.h>
#include <unistd.h>

#include "client/transport/link.h"
#include "tests/unit/api/support.h"

enum { MAX_CONNECTIONS = 4, MAX_USER_SOCKETS = 8 + 64, MAX_QUEUED = 64, MAX_FRAME = 64 << 10 };
enum { TIMEOUT_SECONDS = 60 };

static struct link rude, polite;
static struct error err;

static blasd_status open_link(struct link *link, int device)
{
    return link_open(link, NULL, device, TIMEOUT_SECONDS, NULL, &err);
}

static void put_request(struct link *link, const char *op, enum reply reply)
{
    request_begin(&link->out, op, reply);
    frame_end(&link->out);
}

static void assert_dismissed(const char *option)
{
    link_send(&rude, -1, &err);
    while (!rude.closed_by_daemon && link_receive(&rude, NULL, &err) == BLASD_OK)
        continue;
    assert_true(rude.closed_by_daemon);
    assert_contains(err.text, option);
}

static void a_frame_is_refused_by_its_length(void **state)
{
    const uint32_t length = htobe32(MAX_FRAME + 1);

    (void)state;
    assert_int_equal(link_write(&rude, (const char *)&length, sizeof length, -1, &err), BLASD_OK);
    assert_dismissed("--max-frame");
}

static void too_many_awaited_replies_are_refused(void **state)
{
    (void)state;
    for (int i = 0; i <= MAX_QUEUED; i++)
        put_request(&rude, "sync", REPLY_WANTED);
    assert_dismissed("--max-queued");
}

static void requests_without_replies_only_wait(void **state)
{
    (void)state;
    for (int i = 0; i < 1000 * MAX_QUEUED; i++)
        put_request(&rude, "sync", REPLY_NONE);
    request_begin(&rude.out, "sync", REPLY_WANTED);
    assert_int_equal(link_ask(&rude, NULL, &err), BLASD_OK);
}

/* Opens links until one is refused, and returns how many were open by then. */
static int fill_with(int device, const char *option)
{
    static struct link links[MAX_USER_SOCKETS];
    int count = 0;

    while (count < MAX_USER_SOCKETS && open_link(&links[count], device) == BLASD_OK)
        count++;
    assert_int_equal(err.status, BLASD_LIMIT);
    assert_contains(err.text, option);
    for (int i = 0; i < count; i++)
        link_close(&links[i]);
    return count + 2;
}

static void clients_are_limited(void **state)
{
    (void)state;
    assert_int_equal(fill_with(DEVICE_ANY, "--max-connections"), MAX_CONNECTIONS);
}

static void so_are_sockets_that_are_no_clients(void **state)
{
    (void)state;
    assert_in_range(fill_with(DEVICE_NONE, "--max-user-connections"), MAX_USER_SOCKETS - 1,
                    MAX_USER_SOCKETS);
}

static blasd_status allocate(struct link *link, int64_t handle, int64_t bytes)
{
    request_begin(&link->out, "alloc", REPLY_WANTED);
    put_int(&link->out, "memory", handle);
    put_int(&link->out, "bytes", bytes);
    return link_ask(link, NULL, &err);
}

static void a_handle_means_nothing_on_another_connection(void **state)
{
    (void)state;
    assert_int_equal(allocate(&polite, 7, KIB), BLASD_OK);
    assert_int_equal(allocate(&rude, 1, KIB), BLASD_OK);
    request_begin(&rude.out, "copy", REPLY_WANTED);
    put_copy(&rude.out, &(struct copy){ { 1, 0 }, { 7, 0 }, KIB, .height = 1 });
    assert_int_equal(link_ask(&rude, NULL, &err), BLASD_INVALID_ARGUMENT);
    assert_contains(err.text, "not in this connection's memory");
    request_begin(&rude.out, "free", REPLY_WANTED);
    put_int(&rude.out, "memory", 7);
    assert_int_equal(link_ask(&rude, NULL, &err), BLASD_OK);
    assert_int_equal(allocate(&polite, 7, KIB), BLASD_INVALID_ARGUMENT);
    assert_contains(err.text, "in use");
}

/* Sizes a fifth apart get every buffer of the pool, which gives one that wastes up to a quarter. */
static void staging_and_workspace_come_back_blank(void **state)
{
    enum { LARGEST = 4 << 20 };
    static char seen[LARGEST], blank[LARGEST];
    void *memory;
    blasd *b;

    (void)state;
    assert_ok(blasd_connect(NULL, &b));
    for (int n = 32; n <= 256; n *= 2)
        assert_true(multiplies_right(b, n, (int[]){ ORDINARY, ORDINARY, ORDINARY }, n));
    blasd_disconnect(b);
    assert_true(status_reaches("clients", 2));
    assert_ok(blasd_connect(NULL, &b));
    for (int64_t bytes = 4 * KIB; bytes <= LARGEST; bytes += bytes / 5)
        for (int i = 0; i < 2; i++) {
            assert_ok(blasd_alloc(b, BLASD_DEVICE, bytes, &memory));
            assert_ok(blasd_copy(b, seen, memory, bytes));
            assert_true(memcmp(seen, blank, (size_t)bytes) == 0);
        }
    blasd_disconnect(b);
}

static double receive_uptime(struct link *link)
{
    const msgpack_object *reply;
    double uptime = 0;

    assert_int_equal(link_receive(link, &reply, &err), BLASD_OK);
    assert_true(as_real(get_field(reply, "uptime"), &uptime));
    return uptime;
}

/* Both arrive while the daemon is stopped, the flood first. */
static void a_flood_of_questions_is_not_answered_before_all_others(void **state)
{
    enum { FLOOD = 400 };
    const pid_t daemon = (pid_t)status_of("pid");
    double served;
    int before = 0;

    (void)state;
    for (int i = 0; i < FLOOD; i++)
        put_request(&rude, "status", REPLY_WANTED);
    put_request(&polite, "status", REPLY_WANTED);
    kill(daemon, SIGSTOP);
    link_send(&rude, -1, &err);
    link_send(&polite, -1, &err);
    kill(daemon, SIGCONT);
    served = receive_uptime(&polite);
    for (int i = 0; i < FLOOD; i++)
        before += receive_uptime(&rude) < served;
    assert_in_range(before, 0, FLOOD / 2);
}

static void put_product(struct link *link, int64_t n, enum reply reply)
{
    const struct call call = {
        OP_GEMM,
        PREC_D,
        .layout = BLASD_COL_MAJOR,
        .transa = BLASD_NO_TRANS,
        .transb = BLASD_NO_TRANS,
        .m = n,
        .n = n,
        .k = n,
        .lda = n,
        .ldb = n,
        .ldc = n,
        .alpha.re = 1,
    };

    request_begin(&link->out, "call", reply);
    put_call(&link->out, &call, (struct place[MAX_OPERANDS]){ { 1, 0 }, { 1, 0 }, { 1, 4 * MIB } });
    frame_end(&link->out);
}

static void clients_take_turns_on_the_device(void **state)
{
    const msgpack_object *status;
    int64_t before = status_of("calls"), calls = 0;

    (void)state;
    assert_int_equal(allocate(&rude, 1, 8 * MIB), BLASD_OK);
    assert_int_equal(allocate(&polite, 1, 8 * MIB), BLASD_OK);
    for (int i = 0; i < MAX_QUEUED; i++)
        put_product(&rude, 600, REPLY_NONE);
    put_product(&polite, 256, REPLY_WANTED);
    put_request(&polite, "status", REPLY_WANTED);
    assert_int_equal(link_send(&rude, -1, &err), BLASD_OK);
    assert_int_equal(link_send(&polite, -1, &err), BLASD_OK);
    assert_int_equal(link_receive(&polite, NULL, &err), BLASD_OK);
    assert_int_equal(link_receive(&polite, &status, &err), BLASD_OK);
    as_int(get_field(status, "calls"), &calls);
    assert_in_range(calls - before, 1, MAX_QUEUED / 2);
}

static int connect_both(void **state)
{
    (void)state;
    return !status_reaches("clients", 0) || open_link(&rude, DEVICE_ANY) ||
           open_link(&polite, DEVICE_ANY);
}

/* Whatever the rude one did, the other is still served. */
static int disconnect_both(void **state)
{
    blasd_status status;

    (void)state;
    request_begin(&polite.out, "sync", REPLY_WANTED);
    status = link_ask(&polite, NULL, &err);
    link_close(&rude);
    link_close(&polite);
    return status;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, connect_both, disconnect_both)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_frame_is_refused_by_its_length),
        TEST(too_many_awaited_replies_are_refused),
        TEST(requests_without_replies_only_wait),
        TEST(clients_are_limited),
        TEST(so_are_sockets_that_are_no_clients),
        TEST(a_handle_means_nothing_on_another_connection),
        TEST(staging_and_workspace_come_back_blank),
        TEST(a_flood_of_questions_is_not_answered_before_all_others),
        TEST(clients_take_turns_on_the_device),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
