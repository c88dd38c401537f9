/* Queueing, threads, fork, and processes that go away. */
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/api/support.h"

static const int all_ordinary[3];

static void calls_on_the_device_queue_and_free_comes_after_them(void **state)
{
    const pid_t daemon = (pid_t)status_of("pid");
    blasd *b = *state;
    double *one = new_doubles(b, BLASD_DEVICE, 1), *sum = new_doubles(b, BLASD_DEVICE, 1);
    blasd_status queued = BLASD_OK, refused;
    double value = 1, *reused;

    assert_ok(blasd_copy(b, one, &value, sizeof value));
    assert_ok(blasd_copy(b, sum, &value, sizeof value));
    kill(daemon, SIGSTOP);
    for (int i = 0; i < 50 && !queued; i++)
        queued = add_product(b, 1, one, one, sum, 1);
    refused = add_product(b, -1, one, one, sum, 1);
    free_doubles(b, BLASD_DEVICE, one);
    kill(daemon, SIGCONT);
    assert_ok(queued);
    assert_int_equal(refused, BLASD_INVALID_ARGUMENT);

    reused = new_doubles(b, BLASD_DEVICE, 1);
    assert_ok(blasd_copy(b, reused, &(double){ 1000 }, sizeof value));
    /* More than the daemon holds at once. */
    for (int i = 0; i < 3000; i++)
        assert_ok(add_product(b, 1, reused, reused, sum, 1));
    assert_ok(blasd_copy(b, &value, sum, sizeof value));
    assert_true(value == 51 + 3000 * 1e6);
    free_doubles(b, BLASD_DEVICE, reused);
    free_doubles(b, BLASD_DEVICE, sum);
}

struct work {
    pthread_t thread;
    blasd *b;
    int seed, wrong;
};

static void *multiply_often(void *argument)
{
    struct work *work = argument;

    for (int i = work->seed; i < work->seed + 12; i++)
        work->wrong +=
            !multiplies_right(work->b, i % 4 ? 33 : 301, (int[]){ i % 3, i / 3 % 3, i / 9 % 3 }, i);
    return NULL;
}

static void start_work(struct work *work, blasd *b, int seed)
{
    *work = (struct work){ .b = b, .seed = seed };
    assert_int_equal(pthread_create(&work->thread, NULL, multiply_often, work), 0);
}

static void threads_share_connections(void **state)
{
    struct work works[6];
    blasd *second;
    int wrong = 0;

    assert_ok(blasd_connect(NULL, &second));
    for (int t = 0; t < (int)COUNT(works); t++)
        start_work(&works[t], t % 3 ? *state : second, 100 * t);
    for (size_t t = 0; t < COUNT(works); t++) {
        pthread_join(works[t].thread, NULL);
        wrong += works[t].wrong;
    }
    assert_int_equal(wrong, 0);
    blasd_disconnect(second);
}

/* The process's mappings of shared memory. */
static int count_regions(pid_t pid)
{
    char line[512];
    int count = 0;
    FILE *maps;

    snprintf(line, sizeof line, "/proc/%d/maps", pid);
    maps = fopen(line, "re");
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "memfd:blasd") != NULL;
    fclose(maps);
    return count;
}

/* Counts a process's descriptors, if `folder` is "fd", or its threads, if it is "task". */
static int count_in(pid_t pid, const char *folder)
{
    char pattern[32];
    glob_t found;
    int count;

    snprintf(pattern, sizeof pattern, "/proc/%d/%s/*", pid, folder);
    glob(pattern, GLOB_NOSORT, NULL, &found);
    count = (int)found.gl_pathc;
    globfree(&found);
    return count;
}

static int64_t resident_bytes(pid_t pid)
{
    char line[128] = "";
    FILE *statm;

    snprintf(line, sizeof line, "/proc/%d/statm", pid);
    statm = fopen(line, "re");
    assert_non_null(fgets(line, sizeof line, statm));
    fclose(statm);
    return strtoll(strchr(line, ' '), NULL, 10) * getpagesize();
}

static void assert_succeeds(pid_t child)
{
    int status = -1;

    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

/* Returns the number of the first rule that is broken. */
static int act_as_child(blasd *inherited)
{
    double x = 1;
    blasd *own;

    if (blasd_sync(inherited) != BLASD_FORKED ||
        blasd_dscal(inherited, 1, 2, &x, 1) != BLASD_FORKED)
        return 1;
    if (count_regions(getpid()) != 0)
        return 2;
    blasd_disconnect(inherited);
    if (blasd_connect(NULL, &own) || !multiplies_right(own, 301, all_ordinary, getpid()))
        return 3;
    return 0;
}

static void a_child_makes_its_own_connection(void **state)
{
    pid_t child;

    assert_true(multiplies_right(*state, 301, all_ordinary, 0));
    assert_int_not_equal(count_regions(getpid()), 0);
    child = fork();
    if (child == 0)
        _exit(act_as_child(*state));
    assert_true(multiplies_right(*state, 301, all_ordinary, 1));
    assert_succeeds(child);
    assert_true(multiplies_right(*state, 301, all_ordinary, 2));
}

static void fork_is_safe_while_another_thread_is_in_a_call(void **state)
{
    struct work work;

    start_work(&work, *state, 0);
    do {
        const pid_t child = fork();

        if (child == 0)
            _exit(blasd_sync(*state) != BLASD_FORKED);
        assert_succeeds(child);
    } while (pthread_tryjoin_np(work.thread, NULL) != 0);
    assert_int_equal(work.wrong, 0);
}

static void a_child_does_not_keep_its_parents_connection_open(void **state)
{
    pid_t child;
    bool closed;

    assert_true(status_reaches("clients", 1));
    child = fork();
    if (child == 0)
        _exit((int)sleep(60));
    blasd_disconnect(*state);
    *state = NULL;
    closed = status_reaches("clients", 0);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_true(closed);
}

/* Allocates memory of each kind, queues calls, and exits without disconnecting. */
static void connect_and_die(int64_t n)
{
    double *device, *shared;
    blasd *b;

    if (blasd_connect(NULL, &b))
        _exit(EXIT_FAILURE);
    device = new_doubles(b, BLASD_DEVICE, n);
    shared = new_doubles(b, BLASD_SHARED, n / 64);
    _exit(blasd_dscal(b, n / 64, 2, shared, 1) || blasd_dscal(b, n, 2, device, 1) ||
          !multiplies_right(b, 33, all_ordinary, 0) || blasd_dscal(b, n, 2, device, 1));
}

static void the_daemon_keeps_nothing_of_clients_that_died(void **state)
{
    enum { ROUNDS = 25, BYTES = 40 << 20 };
    const pid_t daemon = (pid_t)status_of("pid");
    int64_t resident = 0;
    int descriptors = 0;

    (void)state;
    for (int round = 0; round <= ROUNDS; round++) {
        const pid_t child = fork();

        if (child == 0)
            connect_and_die(BYTES / sizeof(double));
        assert_succeeds(child);
        if (round == 0) {
            resident = resident_bytes(daemon);
            descriptors = count_in(daemon, "fd");
        }
    }
    assert_true(status_reaches("clients", 0));
    for (const double deadline = now() + 10; count_regions(daemon) > 0; usleep(10000))
        assert_true(now() < deadline);
    /* The margins are for a connection that is still closing, and for pooled memory. */
    assert_in_range(count_in(daemon, "fd"), 0, descriptors + 1);
    assert_in_range(resident_bytes(daemon), 0, resident + (int64_t)ROUNDS * BYTES / 2);
}

static void the_client_keeps_nothing_of_closed_connections(void **state)
{
    const int descriptors = count_in(getpid(), "fd");

    (void)state;
    for (int round = 0; round < 5; round++) {
        blasd *b;

        assert_ok(blasd_connect(NULL, &b));
        assert_true(multiplies_right(b, 301, (int[]){ ORDINARY, BLASD_SHARED, BLASD_DEVICE }, 0));
        blasd_disconnect(b);
    }
    assert_int_equal(count_in(getpid(), "fd"), descriptors);
    assert_int_equal(count_regions(getpid()), 0);
}

static void nothing_is_set_up_until_a_call_needs_it(void **state)
{
    const int threads = count_in(getpid(), "task");
    double *x;
    blasd *b;

    (void)state;
    assert_ok(blasd_connect(NULL, &b));
    x = new_doubles(b, BLASD_DEVICE, 2);
    assert_ok(add_product(b, 1, x, x, x + 1, 1));
    assert_ok(blasd_sync(b));
    assert_int_equal(count_regions(getpid()), 0);
    assert_true(multiplies_right(b, 16, all_ordinary, 0));
    assert_in_range(count_regions(getpid()), 1, 2); /* the ring, and perhaps a beacon */
    assert_in_range(count_in(getpid(), "task"), 1, threads);
    free_doubles(b, BLASD_DEVICE, x);
    blasd_disconnect(b);
}

/* The same threads serve one call after another, and end when they are not needed. */
static void copy_threads_are_kept_only_while_they_are_used(void **state)
{
    enum { MAX_COPY_THREADS = 13 };
    const int before = count_in(getpid(), "task");
    const double deadline = now() + 60;
    cpu_set_t cpus;
    int during;
    blasd *b;

    (void)state;
    assert_int_equal(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    assert_ok(blasd_connect(NULL, &b));
    assert_true(multiplies_right(b, 301, all_ordinary, 0));
    during = count_in(getpid(), "task");
    assert_in_range(during, before + (CPU_COUNT(&cpus) > 1), before + MAX_COPY_THREADS);
    assert_true(multiplies_right(b, 301, all_ordinary, 1));
    assert_in_range(count_in(getpid(), "task"), before, during);
    while (count_in(getpid(), "task") > before && now() < deadline)
        usleep(10000);
    assert_int_equal(count_in(getpid(), "task"), before);
    assert_true(multiplies_right(b, 301, all_ordinary, 2));
    blasd_disconnect(b);
    assert_int_equal(count_in(getpid(), "task"), before);
}

static void printing_to_a_closed_stream_does_not_reach_the_daemon(void **state)
{
    const pid_t child = fork();
    blasd *b;

    (void)state;
    if (child == 0) {
        close(STDOUT_FILENO);
        _exit(blasd_connect(NULL, &b) || write(STDOUT_FILENO, "hello", 5) >= 0 || blasd_sync(b));
    }
    assert_succeeds(child);
}

static void a_limit_on_file_size_refuses_shared_memory(void **state)
{
    const pid_t child = fork();
    void *memory;
    blasd *b;

    (void)state;
    if (child == 0) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MIB, MIB });
        _exit(blasd_connect(NULL, &b) ||
              blasd_alloc(b, BLASD_SHARED, MIB + 1, &memory) != BLASD_LIMIT ||
              !strstr(blasd_last_error(b), "ulimit -f") ||
              blasd_alloc(b, BLASD_SHARED, MIB, &memory));
    }
    assert_succeeds(child);
}

static void *disconnect_while_cancelled(void *b)
{
    pthread_cancel(pthread_self());
    blasd_disconnect(b);
    return NULL;
}

static void a_cancelled_thread_finishes_disconnecting(void **state)
{
    pthread_t thread;
    void *result;

    assert_int_equal(pthread_create(&thread, NULL, disconnect_while_cancelled, *state), 0);
    *state = NULL;
    pthread_join(thread, &result);
    assert_null(result);
}

static void *kill_soon(void *pid)
{
    usleep(100000);
    kill(*(pid_t *)pid, SIGKILL);
    return NULL;
}

/* SIGPIPE is left at its default, so a careless write would end this program. */
static void a_lost_daemon_is_reported_and_can_be_found_again(void **state)
{
    enum { N = 301 };
    pid_t daemon = (pid_t)status_of("pid");
    blasd *b = *state, *idle, *again;
    double *device = new_doubles(b, BLASD_DEVICE, 1);
    static double a[N * N], c[N * N];
    pthread_t killer;

    assert_ok(blasd_connect(NULL, &idle));
    assert_ok(add_product(b, N, a, a, c, N));
    kill(daemon, SIGSTOP);
    assert_int_equal(pthread_create(&killer, NULL, kill_soon, &daemon), 0);
    assert_int_equal(add_product(b, N, a, a, c, N), BLASD_LOST);
    assert_contains(blasd_last_error(b), "/socket");
    pthread_join(killer, NULL);
    assert_int_equal(blasd_dscal(b, 1, 2, device, 1), BLASD_LOST);

    assert_ok(blasd_connect(NULL, &again));
    assert_int_equal(blasd_sync(idle), BLASD_LOST);
    assert_int_equal(blasd_dscal(again, 1, 2, device, 1), BLASD_INVALID_ARGUMENT);
    assert_true(multiplies_right(again, N, all_ordinary, 0));
    assert_int_equal(blasd_free(b, device), BLASD_LOST);
    blasd_disconnect(idle);
    blasd_disconnect(again);
}

int test_processes(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTED_TEST(a_lost_daemon_is_reported_and_can_be_found_again),
        CONNECTED_TEST(calls_on_the_device_queue_and_free_comes_after_them),
        CONNECTED_TEST(threads_share_connections),
        cmocka_unit_test(copy_threads_are_kept_only_while_they_are_used),
        CONNECTED_TEST(a_child_makes_its_own_connection),
        CONNECTED_TEST(fork_is_safe_while_another_thread_is_in_a_call),
        CONNECTED_TEST(a_child_does_not_keep_its_parents_connection_open),
        cmocka_unit_test(the_daemon_keeps_nothing_of_clients_that_died),
        cmocka_unit_test(the_client_keeps_nothing_of_closed_connections),
        cmocka_unit_test(nothing_is_set_up_until_a_call_needs_it),
        cmocka_unit_test(printing_to_a_closed_stream_does_not_reach_the_daemon),
        cmocka_unit_test(a_limit_on_file_size_refuses_shared_memory),
        CONNECTED_TEST(a_cancelled_thread_finishes_disconnecting),
    };

    return cmocka_run_group_tests_name("processes", tests, NULL, NULL);
}
