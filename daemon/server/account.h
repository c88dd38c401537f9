/* What one user holds, over all connections. For the loop thread, but for the quotas. */
#ifndef DAEMON_SERVER_ACCOUNT_H
#define DAEMON_SERVER_ACCOUNT_H

#include <sys/queue.h>
#include <sys/types.h>

#include "daemon/options.h"

struct quota {
    _Atomic int64_t bytes, allocations;
    int64_t max_bytes;
    uid_t uid;
    const char *kind; /* "shared" or "device" */
};

struct account {
    LIST_ENTRY(account) link;
    uid_t uid;
    int sockets, clients; /* the second leaves out control connections */
    struct quota shared, device[MAX_DEVICES];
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
