/* mmap grants memory that does not exist, and the kernel kills the process that then uses it. */
#ifndef CLIENT_UTIL_SPARE_MEMORY_H
#define CLIENT_UTIL_SPARE_MEMORY_H

#include <stdint.h>

/*
 * How many more bytes this process can use, on this machine and within the limits of its cgroups;
 * or INT64_MAX if that cannot be told. `root` is the folder that holds proc/ and sys/.
 */
int64_t spare_memory(const char *root);

#endif
