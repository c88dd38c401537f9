/* Device memory that a user has published under a name, and that so outlives its connection. */
#ifndef DAEMON_SERVER_NAMED_H
#define DAEMON_SERVER_NAMED_H

#include "daemon/server/server.h"

struct named {
    LIST_ENTRY(named) link;
    struct station *station;
    struct job *release; /* the JOB_FREE of its memory, set aside so that removing cannot fail */
    char name[MAX_NAME_BYTES + 1];
};

/* Before the stations close. */
void named_remove_all(struct server *server);

#endif
