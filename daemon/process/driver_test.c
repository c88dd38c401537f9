#include "daemon/process/driver_test.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/device/device.h"
#include "daemon/device/drivers.h"
#include "daemon/device/notes.h"
#include "daemon/util/log.h"
#include "daemon/util/spawn.h"

/* The exit status is this plus the best device's rank, since a driver may call exit too. */
enum { EXIT_LOADED = 100 };

struct driver_test {
    const char *folder;
    double seconds;
    bool inconclusive; /* for a reason that is not a driver's */
    char failures[MAX_DRIVERS][512];
};

/* Returns the rank of their best device, RANK_COUNT if they have none, or -1 with the failure. */
static int try_loading(struct driver_test *test, const struct driver *const drivers[], int count,
                       char *failure, size_t size)
{
    enum spawned_event event;
    struct error err;
    int status = 0;
    pid_t pid;

    if (test->inconclusive)
        return RANK_COUNT;
    if (drivers_select(drivers, count, test->folder, &err) ||
        spawn_self((char *[]){ "blasd", DRIVER_TEST_OPTION, NULL }, STDERR_FILENO, &pid, &err)) {
        log_line("testing the drivers: %s", err.text);
        test->inconclusive = true;
        return RANK_COUNT;
    }
    event = spawned_await(pid, test->seconds);
    if (event != SPAWNED_ENDED) {
        spawned_kill(pid);
        test->inconclusive = event != SPAWNED_LATE;
        snprintf(failure, size, "did not answer within %g s (--driver-timeout)", test->seconds);
        return -1;
    }
    waitpid(pid, &status, 0);
    describe_exit(status, failure, size);
    status = WIFEXITED(status) ? WEXITSTATUS(status) - EXIT_LOADED : -1;
    return status >= 0 && status <= RANK_COUNT ? status : -1;
}

/* If two drivers fail only together, as with two copies of LLVM, keeps the better device's. */
static int keep_compatible(struct driver_test *test, const struct drivers *drivers,
                           const int ranks[], const struct driver *kept[])
{
    char failure[128];
    int count = 0;

    for (int rank = 0; rank <= RANK_COUNT; rank++) {
        for (int i = 0; i < drivers->count; i++) {
            if (ranks[i] != rank)
                continue;
            kept[count] = &drivers->list[i];
            if (count == 0 || try_loading(test, kept, count + 1, failure, sizeof failure) >= 0)
                count++;
            else
                snprintf(test->failures[i], sizeof *test->failures,
                         "a process that loaded it beside the other drivers %s", failure);
        }
    }
    return count;
}

/* If all drivers fail, they will be tried again and may recover, so that is only logged. */
static void report(const struct driver_test *test, const struct drivers *drivers, bool all_fail)
{
    for (int i = 0; i < drivers->count; i++)
        if (*test->failures[i])
            (all_fail ? log_line : driver_note)(
                "the driver %s is left out: %s; update or reinstall it, or remove %s, and restart "
                "the daemon",
                drivers->list[i].library, test->failures[i], drivers->list[i].origin);
    driver_notes_log();
    driver_notes_export();
}

enum driver_test_result test_drivers(const char *folder, double seconds)
{
    static struct drivers drivers;
    struct driver_test test = { folder, seconds };
    const struct driver *kept[MAX_DRIVERS];
    int ranks[MAX_DRIVERS] = { 0 }, count;
    char failure[128];
    struct error err;

    drivers_list(&drivers);
    for (int i = 0; i < drivers.count; i++) {
        kept[0] = &drivers.list[i];
        ranks[i] = try_loading(&test, kept, 1, failure, sizeof failure);
        if (ranks[i] < 0)
            snprintf(test.failures[i], sizeof *test.failures, "a process that loaded it %s",
                     failure);
    }
    count = keep_compatible(&test, &drivers, ranks, kept);
    drivers_restore(&drivers);
    if (test.inconclusive || count == drivers.count)
        return NO_DRIVER_FAILS;
    report(&test, &drivers, count == 0);
    if (count == 0)
        return ALL_DRIVERS_FAIL;
    if (drivers_select(kept, count, folder, &err) == BLASD_OK)
        return SOME_DRIVERS_FAIL;
    log_line("choosing the drivers: %s", err.text);
    return ALL_DRIVERS_FAIL;
}

int driver_test_main(void)
{
    static struct device devices[MAX_DEVICES];
    struct error ignored;
    int count = 0;

    spawned_begin("blasd-drivers");
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    devices_find(devices, &count, &ignored);
    for (int i = 0; i < count; i++)
        device_open(&devices[i], &ignored);
    _exit(EXIT_LOADED + (count ? devices->info.rank : RANK_COUNT));
}
