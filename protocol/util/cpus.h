#ifndef PROTOCOL_UTIL_CPUS_H
#define PROTOCOL_UTIL_CPUS_H

/* How many CPUs this thread, and any that it starts, may use. */
int usable_cpus(void);

#endif
