/*
 * How long one user's host BLAS libraries take, as that user's processes have reported it. The next
 * process can then route its first call without timing the host. Keys mean nothing to the daemon.
 */
#ifndef DAEMON_SERVER_HOST_COSTS_H
#define DAEMON_SERVER_HOST_COSTS_H

#include <stdint.h>

enum { MAX_HOST_COSTS = 512 };

/* All zeros is an empty record. */
struct host_costs {
    struct host_cost {
        int64_t key;
        double latest, previous; /* 0 if there is none */
        int lookups;             /* since the latest report */
        double time;             /* of the latest report */
    } entries[MAX_HOST_COSTS];
};

/* `cost` is above 0. When the record is full, the key that was reported longest ago gives way. */
void host_costs_add(struct host_costs *costs, int64_t key, double cost, double time);

/*
 * The lesser of the key's last two reports, so that one slow process misleads nobody; else 0. Now
 * and then it is withheld, so that a process times the host again and corrects it.
 */
double host_costs_find(struct host_costs *costs, int64_t key);

#endif
