/* What one user holds, over all connections. For the loop thread, but for the quotas. */
#ifndef DAEMON_SERVER_ACCOUNT_H
#define DAEMON_SERVER_ACCOUNT_H

#include <sys/queue.h>
#include <sys/types.h>

#include "daemon/device/buffer.h"
#include "daemon/options.h"
#include "protocol/util.h"

struct quota {
    _Atomic int64_t bytes, allocations;
    int64_t max_bytes;
    uid_t uid;
    const char *kind; /* "shared" or "device" */
};

/* What a user's connections make the daemon hold in its own memory. See overhead.h. */
enum overhead {
    OVERHEAD_FRAMES,  /* large requests, until they have been handled */
    OVERHEAD_JOBS,    /* queued requests, with their plans */
    OVERHEAD_REPLIES, /* those that the sockets have no room for */
    OVERHEAD_HANDLES,
    OVERHEAD_OFFERS, /* parameter files, until their reload is over */
    OVERHEAD_COUNT,
};

#define MAX_OVERHEAD_BYTES (64 * MIB) /* of each kind */

struct account {
    LIST_ENTRY(account) link;
    uid_t uid;
    int sockets, clients; /* the second leaves out control connections */
    struct quota shared, device[MAX_DEVICES];
    struct pool_user pooled[MAX_DEVICES];
    int64_t overhead[OVERHEAD_COUNT];
    bool lacks_frame_room; /* one of its connections waits for that */
    LIST_HEAD(, named) names;
    int name_count;
};

struct server;

/* Finds the account or opens it; NULL if out of memory. It lasts as long as the server. */
struct account *account_of(struct server *server, uid_t uid);
void accounts_release(struct server *server);

/* For any thread. A refusal names the limit. */
blasd_status quota_charge(struct quota *quota, int64_t bytes, struct error *err);
void quota_refund(struct quota *quota, int64_t bytes);

#endif
