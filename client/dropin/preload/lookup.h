/* What the loader will find for a name that it has not looked up yet. */
#ifndef CLIENT_DROPIN_PRELOAD_LOOKUP_H
#define CLIENT_DROPIN_PRELOAD_LOOKUP_H

#include "client/dropin/preload/object.h"

/* The definition that the object would be bound to now. NULL if there is none, or in any doubt. */
void *lookup_for(const struct object *object, const char *name);

#endif
