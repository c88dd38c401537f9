/* How libblas.so.3 and liblapack.so.3 find the library that would have been loaded in their place.
 */
#ifndef CLIENT_DROPIN_SYSTEM_SEARCH_H
#define CLIENT_DROPIN_SYSTEM_SEARCH_H

#include "client/dropin/object.h"

/*
 * Opens each library that may be the host, until `accept` returns true: first those called `name`
 * in the loader's search path, and then the `others`, which end with NULL.
 */
void search_for_host(const char *name, const char *const others[],
                     bool (*accept)(const struct object *library, void *argument), void *argument);

#endif
