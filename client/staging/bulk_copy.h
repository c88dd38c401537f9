/* A copy for large data that this core will not read again. */
#ifndef CLIENT_STAGING_BULK_COPY_H
#define CLIENT_STAGING_BULK_COPY_H

#include <stddef.h>

/* Like memcpy, but bypasses the caches if the processor can. */
void bulk_copy(void *to, const void *from, size_t bytes);

#endif
