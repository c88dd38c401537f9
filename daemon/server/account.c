#include "daemon/server/account.h"

#include <stdatomic.h>
#include <unistd.h>

#include "daemon/server/server.h"

/* Each may be a mapping, and the kernel allows a process only 65530. */
enum { MAX_ALLOCATIONS = 16384 };

/* By default a user may pin half of the machine's memory, and fill this share of a device's. */
static const double DEVICE_SHARE = 0.9;

struct account *account_of(struct server *server, uid_t uid)
{
    const struct options *options = server->options;
    const int64_t machine = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    struct account *a;

    for (a = LIST_FIRST(&server->accounts); a; a = LIST_NEXT(a, link))
        if (a->uid == uid)
            return a;
    a = calloc(1, sizeof *a);
    if (!a)
        return NULL;
    a->uid = uid;
    a->shared = (struct quota){
        .max_bytes = options->max_shared_bytes ? options->max_shared_bytes : machine / 2,
        .uid = uid,
        .kind = "shared",
    };
    for (int i = 0; i < server->station_count; i++) {
        const struct device_info *info = &server->stations[i].device.info;

        a->device[info->index] = (struct quota){
            .max_bytes = options->max_device_bytes
                             ? options->max_device_bytes
                             : (int64_t)(DEVICE_SHARE * (double)info->memory_bytes),
            .uid = uid,
            .kind = "device",
        };
        a->pooled[info->index].max_bytes = a->device[info->index].max_bytes;
    }
    LIST_INSERT_HEAD(&server->accounts, a, link);
    return a;
}

void accounts_release(struct server *server)
{
    for (struct account *a = LIST_FIRST(&server->accounts), *next; a; a = next) {
        next = LIST_NEXT(a, link);
        free(a);
    }
    LIST_INIT(&server->accounts);
}

blasd_status quota_charge(struct quota *quota, int64_t bytes, struct error *err)
{
    const int64_t total = atomic_fetch_add(&quota->bytes, bytes) + bytes;
    const int64_t allocations = atomic_fetch_add(&quota->allocations, 1) + 1;

    if (total <= quota->max_bytes && allocations <= MAX_ALLOCATIONS)
        return BLASD_OK;
    quota_refund(quota, bytes);
    if (allocations > MAX_ALLOCATIONS)
        return FAIL(err, BLASD_LIMIT, "a user has at most %d allocations of %s memory",
                    MAX_ALLOCATIONS, quota->kind);
    return FAIL(err, BLASD_LIMIT,
                "uid %u holds %lld bytes of %s memory, and %lld more would pass the daemon's "
                "--max-%s-memory of %lld MiB",
                quota->uid, (long long)(total - bytes), quota->kind, (long long)bytes, quota->kind,
                (long long)(quota->max_bytes / MIB));
}

void quota_refund(struct quota *quota, int64_t bytes)
{
    quota->bytes -= bytes;
    quota->allocations--;
}
