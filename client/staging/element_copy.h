/* Copying single elements at any strides, with one load and one store for each. */
#ifndef CLIENT_STAGING_ELEMENT_COPY_H
#define CLIENT_STAGING_ELEMENT_COPY_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline void copy_each(char *to, int64_t to_step, const char *from, int64_t from_step,
                             int64_t bytes, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, (size_t)bytes);
}

/* Steps are in bytes. Returns false, having done nothing, if no element has so many `bytes`. */
static inline bool copy_elements(char *to, int64_t to_step, const char *from, int64_t from_step,
                                 int64_t bytes, int64_t count)
{
    if (bytes == 2)
        copy_each(to, to_step, from, from_step, 2, count);
    else if (bytes == 4)
        copy_each(to, to_step, from, from_step, 4, count);
    else if (bytes == 8)
        copy_each(to, to_step, from, from_step, 8, count);
    else if (bytes == 16)
        copy_each(to, to_step, from, from_step, 16, count);
    else
        return false;
    return true;
}

#endif
