/* What one user holds, over all connections. Only the quotas may be used off the loop thread. */
#ifndef DAEMON_SERVER_ACCOUNT_H
#define DAEMON_SERVER_ACCOUNT_H

#include <sys/queue.h>
#include <sys/types.h>

#include "daemon/device/buffer.h"
#include "daemon/exec/quota.h"
#include "daemon/server/host_costs.h"
#include "protocol/util/util.h"

/* What a user's connections make the daemon hold in its own memory. See overhead.h. */
enum overhead {
    OVERHEAD_FRAMES,  /* large requests, until they have been handled */
    OVERHEAD_JOBS,    /* queued requests */
    OVERHEAD_REPLIES, /* those that the sockets have no room for */
    OVERHEAD_HANDLES,
    OVERHEAD_OFFERS, /* parameter files, until their reload is over */
    OVERHEAD_COUNT,
};

#define MAX_OVERHEAD_BYTES (64 * MIB) /* of each kind */

struct account {
    LIST_ENTRY(account) link;
    uid_t uid;
    int sockets, clients; /* a client is a connection that has a device */
    struct quota shared, device[MAX_DEVICES];
    struct pool_user pooled[MAX_DEVICES];
    int64_t overhead[OVERHEAD_COUNT];
    bool lacks_frame_room;    /* one of its connections waits to receive a large request */
    LIST_HEAD(, named) names; /* its named matrices */
    int name_count;
    struct host_costs host_costs;
};

struct server;

/* Finds the account or opens it; NULL if out of memory. It lasts as long as the server. */
struct account *account_of(struct server *server, uid_t uid);
void accounts_release(struct server *server);

#endif
