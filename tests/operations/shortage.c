/* Lowers the limit on the daemon's file descriptors. descriptors.sh starts the daemon. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/transport/link.h"
#include "tests/unit/api/support.h"

#define CAUSE "out of file descriptors"

enum { TIMEOUT_SECONDS = 60, LIMIT = 64, ORDER = 64 };

static pid_t server;
static struct rlimit usual;
static struct link links[LIMIT];
static struct error err;

static void limit_descriptors(rlim_t count)
{
    assert_int_equal(
        prlimit(server, RLIMIT_NOFILE, &(struct rlimit){ count, usual.rlim_max }, NULL), 0);
}

static blasd_status open_link(struct link *link)
{
    return link_open(link, NULL, DEVICE_NONE, TIMEOUT_SECONDS, NULL, &err);
}

static blasd_status ask(struct link *link, const char *op, int fd)
{
    request_begin(&link->out, op, REPLY_WANTED);
    frame_end(&link->out);
    return link_send(link, fd, &err) ? err.status : link_receive(link, NULL, &err);
}

static void a_failed_compile_is_tried_again(void **state)
{
    double *a = new_doubles(*state, BLASD_DEVICE, 2 * ORDER * ORDER), *c = a + ORDER * ORDER;

    limit_descriptors(1);
    assert_int_not_equal(add_product(*state, ORDER, a, a, c, ORDER) || blasd_sync(*state), 0);
    assert_contains(blasd_last_error(*state), "Too many open files");
    limit_descriptors(usual.rlim_cur);
    assert_true(multiplies_right(*state, ORDER, (int[]){ ORDINARY, ORDINARY, ORDINARY }, 0));
}

static void sharing_memory_fails_alone(void **state)
{
    double *kept = new_doubles(*state, BLASD_DEVICE, 1), value = 5;
    void *memory;

    assert_ok(blasd_copy(*state, kept, &value, sizeof value));
    limit_descriptors(1);
    assert_int_equal(blasd_alloc(*state, BLASD_SHARED, MIB, &memory), BLASD_LIMIT);
    assert_contains(blasd_last_error(*state), CAUSE);
    limit_descriptors(usual.rlim_cur);
    assert_ok(blasd_alloc(*state, BLASD_SHARED, MIB, &memory));
    assert_ok(blasd_copy(*state, memory, kept, sizeof value));
    assert_true(*(double *)memory == value);
}

static void requests_that_need_files_give_the_cause(void **state)
{
    (void)state;
    assert_int_equal(open_link(links), BLASD_OK);
    limit_descriptors(1);
    for (const char *const *op = (const char *[]){ "cache_list", "cache_clear", "reload", NULL };
         *op; op++) {
        assert_int_equal(ask(links, *op, -1), BLASD_SYSTEM_ERROR);
        assert_contains(err.text, "Too many open files");
    }
    assert_int_equal(ask(links, "status", -1), BLASD_OK);
    link_close(links);
}

/* Neither sockets nor descriptors that no request takes can use up the reserve. */
static void clients_leave_a_reserve(void **state)
{
    const int fd = memfd_create("unclaimed", 0);
    int count = 0;

    limit_descriptors(LIMIT);
    while (count < LIMIT && open_link(&links[count]) == BLASD_OK)
        count++;
    assert_int_equal(err.status, BLASD_LIMIT);
    assert_contains(err.text, CAUSE);
    assert_in_range(count, LIMIT / 3, LIMIT);
    for (int i = 0; i < count; i++)
        assert_int_equal(ask(&links[i], "status", fd), BLASD_OK);
    assert_true(
        multiplies_right(*state, ORDER, (int[]){ BLASD_SHARED, ORDINARY, BLASD_SHARED }, 0));
    while (count > 0)
        link_close(&links[--count]);
    close(fd);
}

static void blasctl_gets_in_when_clients_do_not(void **state)
{
    int count = 0;

    (void)state;
    limit_descriptors(LIMIT);
    while (count < LIMIT && link_open(&links[count], NULL, DEVICE_ANY, 60, NULL, &err) == BLASD_OK)
        count++;
    assert_int_equal(err.status, BLASD_LIMIT);
    assert_contains(err.text, CAUSE);
    assert_int_equal(status_of("pid"), server);
    while (count > 0)
        link_close(&links[--count]);
}

static int restore(void **state)
{
    limit_descriptors(usual.rlim_cur);
    return disconnect_state(state);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, connect_state, restore)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_failed_compile_is_tried_again),         TEST(sharing_memory_fails_alone),
        TEST(requests_that_need_files_give_the_cause), TEST(clients_leave_a_reserve),
        TEST(blasctl_gets_in_when_clients_do_not),
    };

    server = (pid_t)status_of("pid");
    if (prlimit(server, RLIMIT_NOFILE, NULL, &usual) != 0)
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
