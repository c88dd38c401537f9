/* The listening socket: made here, or passed in by systemd. */
#ifndef DAEMON_PROCESS_ENDPOINT_H
#define DAEMON_PROCESS_ENDPOINT_H

#include "daemon/process/options.h"

struct endpoint {
    int listener;
    int lock; /* makes it safe to remove a stale socket; -1 if the socket is systemd's */
};

blasd_status endpoint_open(struct endpoint *endpoint, const struct options *options,
                           struct error *err);
void endpoint_close(const struct endpoint *endpoint, const struct options *options);

#endif
