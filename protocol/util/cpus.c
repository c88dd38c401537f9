#include "protocol/util/cpus.h"

#include <sched.h>

int usable_cpus(void)
{
    cpu_set_t allowed;

    /* It fails only on a machine with more CPUs than the set can hold. */
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
}
