/* What the loader will find for a name that it has not looked up yet. */
#ifndef CLIENT_DROPIN_PRELOAD_LOOKUP_H
#define CLIENT_DROPIN_PRELOAD_LOOKUP_H

#include "client/dropin/object.h"

/* Says how many objects the program started with. Until then, no dlopen is taken to have run. */
void lookup_note_start(long long objects);

/*
 * The function that the object would be bound to now. NULL if there is none, or in any doubt.
 * *for_good says that no later dlopen can change that.
 */
void *lookup_for(const struct object *object, const char *name, bool *for_good);

/* A number that changes when an object that defines the name is loaded or unloaded. */
uintptr_t lookup_fingerprint(const char *name);

#endif
