/* Predicts the function to which the dynamic loader will bind a lazily bound import. */
#ifndef CLIENT_DROPIN_PRELOAD_LOOKUP_H
#define CLIENT_DROPIN_PRELOAD_LOOKUP_H

#include "client/dropin/object.h"

/* Records how many objects the program started with. Until then, all objects count as such. */
void lookup_note_start(long long objects);

/*
 * Returns the function that the object's import would be bound to now, or NULL if there is none or
 * the answer is uncertain. Sets *permanent if no later dlopen can change the answer.
 */
void *lookup_for(const struct object *object, const char *name, bool *permanent);

/* A number that changes when an object that defines the name is loaded or unloaded. */
uintptr_t lookup_fingerprint(const char *name);

#endif
