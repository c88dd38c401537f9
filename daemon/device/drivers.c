#include "daemon/device/drivers.h"

#include <CL/cl_ext.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/device/notes.h"
#include "daemon/util/files.h"
#include "protocol/util/util.h"

#define VENDORS_VARIABLE "OCL_ICD_VENDORS"

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);

    return value && *value ? value : otherwise;
}

static void add(struct drivers *drivers, const char *library, size_t length, const char *origin)
{
    struct driver *next = &drivers->list[drivers->count];

    if (length == 0 || drivers->count == MAX_DRIVERS)
        return;
    snprintf(next->library, sizeof next->library, "%.*s", (int)length, library);
    snprintf(next->origin, sizeof next->origin, "%s", origin);
    for (const struct driver *earlier = drivers->list; earlier < next; earlier++)
        if (strcmp(earlier->library, next->library) == 0)
            return;
    drivers->count++;
}

/* `folder` may be NULL. Returns whether there is such a file. */
static bool add_icd_file(struct drivers *drivers, const char *folder, const char *name)
{
    char path[PATH_MAX], line[PATH_MAX];
    FILE *file;

    snprintf(path, sizeof path, "%s%s%s", folder ? folder : "", folder ? "/" : "", name);
    file = fopen(path, "re");
    if (!file)
        return false;
    if (fgets(line, sizeof line, file))
        add(drivers, line, strcspn(line, "\r\n"), path);
    fclose(file);
    return true;
}

static bool is_icd_name(const char *name)
{
    return fnmatch("*.icd", name, 0) == 0;
}

/* Returns whether it is a folder. */
static bool add_folder(struct drivers *drivers, const char *folder)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, alphasort);

    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        if (is_icd_name(entries[i]->d_name))
            add_icd_file(drivers, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

/* The ocl-icd loader also takes one .icd file, or one library, in place of a folder. */
void drivers_list(struct drivers *out)
{
    const char *usual = variable_or("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    const char *vendors = variable_or(VENDORS_VARIABLE, usual);

    out->count = 0;
    snprintf(out->vendors, sizeof out->vendors, "%s", variable_or(VENDORS_VARIABLE, ""));
    snprintf(out->libraries, sizeof out->libraries, "%s", variable_or(DRIVER_LIST_VARIABLE, ""));
    for (const char *at = out->libraries; *at; at += *at == ':') {
        add(out, at, strcspn(at, ":"), "its entry in " DRIVER_LIST_VARIABLE);
        at += strcspn(at, ":");
    }
    if (add_folder(out, vendors) || vendors == usual)
        return;
    if (!is_icd_name(vendors))
        add(out, vendors, strlen(vendors), VENDORS_VARIABLE);
    else if (strchr(vendors, '/') || !add_icd_file(out, usual, vendors))
        add_icd_file(out, NULL, vendors);
}

blasd_status drivers_select(const struct driver *const chosen[], int count, const char *folder,
                            struct error *err)
{
    char vendors[PATH_MAX], path[PATH_MAX + 16];
    uint64_t id = 0;

    for (int i = 0; i < count; i++)
        id = 31 * id + hash_bytes(chosen[i]->library, strlen(chosen[i]->library));
    /*
     * Each selection gets its own folder, since drivers_restore may return to an earlier one.
     * Some loaders need the final slash.
     */
    snprintf(vendors, sizeof vendors, "%s/vendors/%016llx/", folder, (unsigned long long)id);
    if (make_folders(vendors, err))
        return err->status;
    for (int i = 0; i < count; i++) {
        snprintf(path, sizeof path, "%s%02d.icd", vendors, i);
        if (replace_file(path, chosen[i]->library, strlen(chosen[i]->library), err))
            return err->status;
    }
    setenv(VENDORS_VARIABLE, vendors, 1);
    unsetenv(DRIVER_LIST_VARIABLE);
    return BLASD_OK;
}

static void set_unless_empty(const char *name, const char *value)
{
    if (*value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

void drivers_restore(const struct drivers *drivers)
{
    set_unless_empty(VENDORS_VARIABLE, drivers->vendors);
    set_unless_empty(DRIVER_LIST_VARIABLE, drivers->libraries);
}

static bool offers_platform(void *library)
{
    void *(*find)(const char *name) = dlsym(library, "clGetExtensionFunctionAddress");
    __typeof__(clIcdGetPlatformIDsKHR) *list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    cl_uint count = 0;

    return list && list(0, NULL, &count) == CL_SUCCESS && count > 0;
}

void drivers_note_unloaded(void)
{
    static struct drivers drivers;

    drivers_list(&drivers);
    for (const struct driver *d = drivers.list; d < drivers.list + drivers.count; d++) {
        void *library = dlopen(d->library, RTLD_LAZY);

        if (!library)
            driver_note("the driver %s cannot be loaded: %s; reinstall it, or remove its .icd file",
                        d->library, dlerror());
        else if (!offers_platform(library))
            driver_note("the driver %s offers no platform; if its GPU is here, check that its "
                        "kernel module is loaded and of the same version",
                        d->library);
    }
}

void drivers_configure(const char *folder, const char *state_dir)
{
    char path[PATH_MAX];

    setenv("POCL_CACHE_DIR", folder, 1);
    /* Use only our own program cache: PoCL's is unbounded, and trusts damaged files. */
    setenv("POCL_KERNEL_CACHE", "0", 1);
    /* Otherwise a kernel is compiled again at its first launch, stalling every other one. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    setenv("POCL_AFFINITY", "1", 0);
    snprintf(path, sizeof path, "%s/driver/nvidia", state_dir);
    setenv("CUDA_CACHE_PATH", path, 0);
}

/* PoCL pins its thread i to CPU i, whatever our affinity is, and aborts if a cpuset forbids it. */
void drivers_respect_affinity(void)
{
    static const char *const thread_counts[] = { "POCL_MAX_PTHREAD_COUNT",
                                                 "POCL_PTHREAD_MIN_THREADS",
                                                 "POCL_CPU_MAX_CU_COUNT", "POCL_CPU_MIN_CU_COUNT" };
    int64_t threads = sysconf(_SC_NPROCESSORS_ONLN);
    cpu_set_t cpus;
    bool allowed = sched_getaffinity(0, sizeof cpus, &cpus) == 0;

    for (size_t i = 0; i < COUNT(thread_counts); i++)
        threads = max64(threads, strtol(variable_or(thread_counts[i], "0"), NULL, 10));
    for (int64_t cpu = 0; cpu < threads && allowed; cpu++)
        allowed = CPU_ISSET(cpu, &cpus);
    if (!allowed)
        setenv("POCL_AFFINITY", "0", 1);
}
