/* Copying what this core will not read again. */
#ifndef CLIENT_BULK_H
#define CLIENT_BULK_H

#include <stddef.h>

/* memcpy, but past the caches where the processor can. */
void bulk_copy(void *to, const void *from, size_t bytes);

#endif
