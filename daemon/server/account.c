#include "daemon/server/account.h"

#include <unistd.h>

#include "daemon/server/server.h"

/* By default a user may pin half of the machine's memory, and fill this share of a device's. */
static const double DEVICE_SHARE = 0.9;

struct account *account_of(struct server *server, uid_t uid)
{
    const struct server_limits *limits = &server->limits;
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
        .max_bytes = limits->max_shared_bytes ? limits->max_shared_bytes : machine / 2,
        .uid = uid,
        .kind = "shared",
    };
    for (int i = 0; i < server->service_count; i++) {
        const struct device_info *info = &server->services[i].device.info;

        a->device[info->index] = (struct quota){
            .max_bytes = limits->max_device_bytes
                             ? limits->max_device_bytes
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
