#include "daemon/server/host_costs.h"

#include <math.h>
#include <stdbool.h>

enum { LOOKUPS_PER_CHECK = 16 };

static bool has_key(const struct host_cost *entry, int64_t key)
{
    return entry->key == key && entry->latest > 0;
}

void host_costs_add(struct host_costs *costs, int64_t key, double cost, double time)
{
    struct host_cost *oldest = costs->entries;

    for (struct host_cost *e = costs->entries; e < costs->entries + MAX_HOST_COSTS; e++) {
        if (has_key(e, key)) {
            *e = (struct host_cost){ key, cost, e->latest, 0, time };
            return;
        }
        oldest = e->time < oldest->time ? e : oldest;
    }
    *oldest = (struct host_cost){ key, cost, 0, 0, time };
}

double host_costs_find(struct host_costs *costs, int64_t key)
{
    for (struct host_cost *e = costs->entries; e < costs->entries + MAX_HOST_COSTS; e++)
        if (has_key(e, key))
            return ++e->lookups % LOOKUPS_PER_CHECK == 0 ? 0 : fmin(e->latest, e->previous);
    return 0;
}
