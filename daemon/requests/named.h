/* Device memory that a user has published under a name, and that so outlives its connection. */
#ifndef DAEMON_REQUESTS_NAMED_H
#define DAEMON_REQUESTS_NAMED_H

#include "daemon/server/server.h"

struct named {
    LIST_ENTRY(named) link;
    struct device_service *service;
    struct job *release; /* its JOB_FREE, allocated in advance so that removal cannot fail */
    char name[MAX_NAME_BYTES + 1];
};

/* Call it before the device services close. */
void named_remove_all(struct server *server);

#endif
