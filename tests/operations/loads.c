/*
 * Loads that make the daemon hold memory. memory.sh starts it, with a quota of 64 MiB.
 * LOAD_SCALE multiplies each load. The bounds stay, but for what each socket may hold.
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/transport/link.h"
#include "tests/unit/api/support.h"

#define QUOTA (64 * MIB)
#define WORKSPACE (8 * MIB) /* more than any call here takes */
#define OVERHEAD_LIMIT (64 * MIB)
#define MALLOC_KEEPS (64 * MIB)
#define SOCKET_BYTES (128 * KIB)
#define SLACK (16 * MIB) /* for the allocator and the driver */

enum { TIMEOUT_SECONDS = 60, SOCKETS = 100, MAX_SCALE = 10 };

static struct link observer, links[SOCKETS * MAX_SCALE];
static int scale = 1, link_count;
static int64_t resident_before;
static char zeros[16 * MIB];
static struct error err;

static const msgpack_object *ask_about_memory(void)
{
    const msgpack_object *status;

    request_begin(&observer.out, "status", REPLY_WANTED);
    assert_int_equal(link_ask(&observer, &status, &err), BLASD_OK);
    return get_field(status, "memory");
}

static int64_t bytes_in(const msgpack_object *map, const char *field)
{
    int64_t bytes = -1;

    assert_true(as_int(get_field(map, field), &bytes));
    return bytes;
}

/* What the only user is charged with. */
static int64_t memory_in(const char *field)
{
    return bytes_in(get_field(ask_about_memory(), "users")->via.array.ptr, field);
}

static void await_requests(int64_t least, int64_t most)
{
    const double deadline = now() + TIMEOUT_SECONDS;

    for (int64_t bytes; (bytes = memory_in("requests")) < least || bytes > most; usleep(10000))
        assert_true(now() < deadline);
}

static void assert_growth_within(int64_t bytes)
{
    const int64_t growth = bytes_in(ask_about_memory(), "resident") - resident_before;
    const int64_t bound = bytes + link_count * SOCKET_BYTES + SLACK;

    print_message("resident memory grew by %lld MiB, of at most %lld\n", (long long)(growth / MIB),
                  (long long)(bound / MIB));
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__ /* these keep what is freed */
    assert_true(growth <= bound);
#endif
}

static struct link *new_link(int device)
{
    struct link *link = &links[link_count++];

    assert_int_equal(link_open(link, NULL, device, TIMEOUT_SECONDS, NULL, &err), BLASD_OK);
    link->timeout = TIMEOUT_SECONDS;
    return link;
}

static void assert_small_calls_go_on(void)
{
    blasd *b;

    assert_ok(blasd_connect(NULL, &b));
    assert_true(multiplies_right(b, 16, (int[]){ ORDINARY, ORDINARY, ORDINARY }, 0));
    blasd_disconnect(b);
}

static const char *fault_file(const char *name)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", getenv("FAULTS"), name);
    return path;
}

/* As in a Krylov method, the basis gains columns until it has 53 MiB. */
static void a_growing_operand_leaves_few_buffers(void **state)
{
    enum { ROWS = 100000, COLUMNS = 70 };
    const int64_t m = ROWS / scale, n = COLUMNS * scale;
    double *basis = calloc((size_t)(m * n), sizeof *basis), y[COLUMNS * MAX_SCALE];

    for (int64_t k = 20 * scale; k < n; k++)
        assert_ok(blasd_dgemv(*state, BLASD_COL_MAJOR, BLASD_TRANS, m, k, 1, basis, m, basis, 1, 0,
                              y, 1));
    assert_in_range(memory_in("idle"), 50 * MIB, QUOTA + WORKSPACE);
    assert_growth_within(QUOTA + 48 * MIB); /* and the ring */
    free(basis);
}

static void idle_buffers_give_way_to_the_quota(void **state)
{
    void *memory;

    for (int64_t bytes = 60 * MIB; bytes > MIB; bytes = bytes * 3 / 4) {
        assert_ok(blasd_alloc(*state, BLASD_DEVICE, bytes, &memory));
        assert_in_range(memory_in("idle"), 0, QUOTA + WORKSPACE - bytes);
        assert_ok(blasd_free(*state, memory));
    }
}

/* The operands leave no room in the quota for the convolution's workspace. */
static void a_steady_loop_allocates_nothing(void **state)
{
    const int64_t side = 512, bytes = side * side * (int64_t)sizeof(float);
    struct stat created;

    for (int round = 0; round < 5; round++) {
        void *image, *result;

        assert_ok(blasd_alloc(*state, BLASD_DEVICE, bytes, &result));
        assert_ok(blasd_alloc(*state, BLASD_DEVICE, QUOTA - bytes, &image));
        assert_ok(blasd_sconvgemm(*state, BLASD_CONVOLUTION, 1, side, side, 2, 2, 0, 0, 1, 1, 1, 1,
                                  1, 1, image, image, result));
        assert_ok(blasd_free(*state, image));
        assert_ok(blasd_free(*state, result));
        assert_ok(blasd_sync(*state));
        if (round == 1)
            close(creat(fault_file("created"), 0600));
    }
    assert_int_equal(stat(fault_file("created"), &created), 0);
    assert_int_equal(created.st_size, 0);
    assert_true(memory_in("idle") > QUOTA);
}

/* Sends as much of a frame as the daemon takes, but never its end. */
static void send_half_a_frame(int fd, int milliseconds)
{
    const uint32_t length = htobe32(sizeof zeros + 1);
    struct pollfd writable = { .fd = fd, .events = POLLOUT };

    assert_int_equal(write(fd, &length, sizeof length), sizeof length);
    for (ssize_t n, left = sizeof zeros; left > 0 && poll(&writable, 1, milliseconds) == 1;
         left -= n)
        if ((n = send(fd, zeros, (size_t)left, MSG_DONTWAIT | MSG_NOSIGNAL)) < 0)
            break;
}

static void only_a_small_frame_may_come_before_hello(void **state)
{
    struct sockaddr_un address;
    char reason[256] = "";

    (void)state;
    assert_int_equal(socket_address(observer.socket, &address, &err), BLASD_OK);
    for (int i = 0; i < 60 * scale; i++) {
        const int fd = socket(AF_UNIX, SOCK_STREAM, 0);

        assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
        send_half_a_frame(fd, 1000);
        assert_true(read(fd, reason, sizeof reason) > 0);
        assert_non_null(memmem(reason, sizeof reason, "must be a hello", 15));
        close(fd);
    }
    assert_growth_within(0);
}

static void half_sent_frames_wait_for_room(void **state)
{
    (void)state;
    for (int i = 0; i < 60 * scale; i++)
        send_half_a_frame(new_link(DEVICE_NONE)->fd, i < 3 ? 1000 : 5);
    assert_in_range(memory_in("requests"), 3 * sizeof zeros, OVERHEAD_LIMIT);
    assert_growth_within(OVERHEAD_LIMIT);
    assert_small_calls_go_on();
}

static void *send_large_request(void *argument)
{
    struct link *link = argument;
    struct error failure;

    request_begin(&link->out, "sync", REPLY_WANTED);
    msgpack_pack_bin_with_body(put_key(&link->out, "padding"), zeros, sizeof zeros);
    return link_ask(link, NULL, &failure) ? NULL : link;
}

static void large_frames_take_turns_and_stalled_ones_make_way(void **state)
{
    enum { STALLED = 3, SENDERS = 8 };
    pthread_t threads[SENDERS];
    void *served;

    (void)state;
    for (int i = 0; i < STALLED; i++)
        send_half_a_frame(new_link(DEVICE_ANY)->fd, 1000);
    for (int i = 0; i < SENDERS; i++)
        pthread_create(&threads[i], NULL, send_large_request, new_link(DEVICE_ANY));
    for (int i = 0; i < SENDERS; i++) {
        pthread_join(threads[i], &served);
        assert_non_null(served);
    }
    assert_int_equal(link_receive(&links[0], NULL, &err), BLASD_LOST);
    assert_contains(err.text, "half sent");
    assert_growth_within(OVERHEAD_LIMIT + MALLOC_KEEPS);
}

/* Each value takes 24 bytes once it is unpacked. */
static void a_handled_frame_is_freed(void **state)
{
    (void)state;
    for (int i = 0; i < SOCKETS * scale; i++) {
        struct link *link = new_link(DEVICE_ANY);

        request_begin(&link->out, "sync", REPLY_WANTED);
        msgpack_pack_array(put_key(&link->out, "padding"), MAX_FRAME_VALUES / 2);
        msgpack_pack_bin_body(&link->out.packer, zeros, MAX_FRAME_VALUES / 2);
        assert_int_equal(link_ask(link, NULL, &err), BLASD_OK);
    }
    assert_growth_within(0);
}

static void send_many(struct link *link, const char *op, enum reply reply, int count)
{
    for (int i = 0; i < count; i++) {
        request_begin(&link->out, op, reply);
        frame_end(&link->out);
    }
    link_send(link, -1, &err);
}

static void unread_replies_close_the_slowest_readers(void **state)
{
    char name[256];
    void *memory;

    /* Listing these takes over a MiB. */
    assert_ok(blasd_alloc(*state, BLASD_DEVICE, 1, &memory));
    for (int i = 0; i < 4096; i++) {
        snprintf(name, sizeof name, "%255d", i);
        assert_ok(blasd_publish(*state, name, memory));
    }
    for (int i = 0; i < SOCKETS * scale; i++)
        send_many(new_link(DEVICE_NONE), "matrices", REPLY_WANTED, 1);
    for (const double deadline = now() + TIMEOUT_SECONDS * scale;;) {
        struct pollfd watched[COUNT(links)];

        assert_in_range(memory_in("requests"), 0, OVERHEAD_LIMIT + link_count * 16 * KIB);
        for (int i = 0; i < link_count; i++)
            watched[i] = (struct pollfd){ .fd = links[i].fd, .events = POLLRDHUP };
        if (poll(watched, (nfds_t)link_count, 0) >= link_count - OVERHEAD_LIMIT / MIB)
            break;
        assert_true(now() < deadline);
    }
    assert_growth_within(OVERHEAD_LIMIT);
    assert_small_calls_go_on();
}

static void queued_requests_wait_for_room(void **state)
{
    (void)state;
    close(creat(fault_file("hung"), 0600));
    send_many(new_link(DEVICE_ANY), "sync", REPLY_WANTED, 1);
    while (access(fault_file("waiting"), F_OK) != 0)
        usleep(1000);
    for (int i = 1; i < SOCKETS * scale; i++) {
        send_many(new_link(DEVICE_ANY), "sync", REPLY_NONE, 500);
        send_many(&links[i], "sync", REPLY_WANTED, 1);
    }
    await_requests(OVERHEAD_LIMIT, OVERHEAD_LIMIT + link_count * 16 * KIB);
    assert_growth_within(OVERHEAD_LIMIT);
    unlink(fault_file("hung"));
    for (int i = 0; i < link_count; i++)
        assert_int_equal(link_receive(&links[i], NULL, &err), BLASD_OK);
}

/* The highest handle needs a table of half a MiB. */
static void handles_are_charged(void **state)
{
    blasd_status status = BLASD_OK;

    (void)state;
    while (!status && link_count < (int)COUNT(links)) {
        struct link *link = new_link(DEVICE_ANY);

        request_begin(&link->out, "alloc", REPLY_WANTED);
        put_int(&link->out, "memory", MAX_HANDLE);
        put_int(&link->out, "bytes", 1);
        status = link_ask(link, NULL, &err);
    }
    assert_int_equal(status, BLASD_LIMIT);
    assert_contains(err.text, "memory handles");
    assert_growth_within(OVERHEAD_LIMIT);
    assert_small_calls_go_on();
}

static int begin(void **state)
{
    resident_before = bytes_in(ask_about_memory(), "resident");
    return connect_state(state);
}

/* Every charge is refunded. */
static int end(void **state)
{
    while (link_count > 0)
        link_close(&links[--link_count]);
    disconnect_state(state);
    await_requests(0, 0);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_growing_operand_leaves_few_buffers),
        TEST(idle_buffers_give_way_to_the_quota),
        TEST(a_steady_loop_allocates_nothing),
        TEST(only_a_small_frame_may_come_before_hello),
        TEST(half_sent_frames_wait_for_room),
        TEST(large_frames_take_turns_and_stalled_ones_make_way),
        TEST(a_handled_frame_is_freed),
        TEST(unread_replies_close_the_slowest_readers),
        TEST(queued_requests_wait_for_room),
        TEST(handles_are_charged),
    };
    const char *factor = getenv("LOAD_SCALE");
    struct rlimit limit;

    scale = factor ? (int)clamp64(strtol(factor, NULL, 10), 1, MAX_SCALE) : 1;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    if (link_open(&observer, NULL, DEVICE_NONE, TIMEOUT_SECONDS, NULL, &err))
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
