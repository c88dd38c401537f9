/* Loading a host. */
#ifndef CLIENT_DROPIN_LIBRARY_H
#define CLIENT_DROPIN_LIBRARY_H

#include <dlfcn.h>

#include "client/dropin/object.h"

/* Loads a library for good. On failure, dlerror says why. */
static inline bool library_open(const char *path, struct object *out)
{
    void *const handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const struct link_map *map;

    return handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && object_at(map->l_ld, 0, out);
}

#endif
