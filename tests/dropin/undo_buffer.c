/* The undo buffer takes only memory that the process can spare, as files of our own report it. */
#include "client/staging/undo_buffer.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "protocol/util/util.h"
#include "tests/testing.h"

static char root[PATH_MAX / 2];

int64_t __real_spare_memory(const char *folder), __wrap_spare_memory(const char *folder);

int64_t __wrap_spare_memory(const char *folder)
{
    (void)folder;
    return __real_spare_memory(root);
}

static void put(const char *name, const char *text)
{
    char path[PATH_MAX];
    FILE *file;

    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int make_root(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "undo_buffer-XXXXXX");
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void the_tightest_limit_counts_and_cached_files_do_not(void **state)
{
    (void)state;
    assert_int_equal(__real_spare_memory(root), INT64_MAX);
    put("proc/meminfo", "MemFree: 1 kB\nMemAvailable:   100 kB\n");
    put("proc/self/cgroup", "4:memory:/unseen\n3:cpu:/\n0::/job/step\n");
    put("sys/fs/cgroup/job/step/memory.max", "max\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(__real_spare_memory(root), 100 * KIB);

    put("sys/fs/cgroup/job/memory.max", "9000\n");
    put("sys/fs/cgroup/job/memory.current", "8000\n");
    put("sys/fs/cgroup/job/memory.stat", "anon 7680\ninactive_file 300\nactive_file 20\n");
    assert_int_equal(__real_spare_memory(root), 1320);

    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "900\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "800\n");
    put("sys/fs/cgroup/memory/memory.stat", "active_file 1\ntotal_active_file 50\n");
    assert_int_equal(__real_spare_memory(root), 150);
}

static bool outlasts_its_call(size_t bytes)
{
    char *const memory = undo_buffer_get(bytes);
    unsigned char resident;
    bool is_mapped;

    assert_non_null(memory);
    undo_buffer_free_if_unused();
    is_mapped = mincore(memory, 1, &resident) == 0;
    undo_buffer_free();
    return is_mapped;
}

static void scarce_memory_is_not_taken_or_not_kept(void **state)
{
    (void)state;
    put("proc/meminfo", "MemAvailable: 524288 kB\n");
    assert_true(outlasts_its_call(64 * MIB));
    assert_false(outlasts_its_call(256 * MIB));
    assert_null(undo_buffer_get(257 * MIB));
    assert_int_equal(errno, ENOMEM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tightest_limit_counts_and_cached_files_do_not,
                                        make_root, remove_root),
        cmocka_unit_test_setup_teardown(scarce_memory_is_not_taken_or_not_kept, make_root,
                                        remove_root),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
