/* What clients may ask of the server. The --max-* options set these. */
#ifndef DAEMON_SERVER_LIMITS_H
#define DAEMON_SERVER_LIMITS_H

#include <stdint.h>

struct server_limits {
    int64_t max_connections, max_user_connections, max_frame_bytes, max_queued;
    int64_t max_shared_bytes, max_device_bytes; /* for one user; 0 for the default */
};

#endif
