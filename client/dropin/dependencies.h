/* Which objects need which. As in object.h, nothing here calls the loader. */
#ifndef CLIENT_DROPIN_DEPENDENCIES_H
#define CLIENT_DROPIN_DEPENDENCIES_H

#include "client/dropin/object.h"

/* The first to define the name, of the object and all that it needs, in the order of dlsym. */
bool dependencies_search(const struct object *object, const char *name, struct object *definer);

/* The object for whose sake this one was loaded: the program, or what dlopen was asked for. */
struct object dependencies_root(struct object object);

#endif
