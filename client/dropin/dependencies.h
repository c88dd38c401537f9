/*
 * The dependencies (DT_NEEDED) between loaded objects. As in object.h, nothing here calls dlopen or
 * dlsym.
 */
#ifndef CLIENT_DROPIN_DEPENDENCIES_H
#define CLIENT_DROPIN_DEPENDENCIES_H

#include "client/dropin/object.h"

/*
 * Like objects_visit, but for this object and all its dependencies, in the order that dlsym uses.
 */
bool dependencies_visit(const struct object *object,
                        bool (*visit)(const struct object *object, void *argument), void *argument);

/* Finds the first of those objects that defines the name. */
bool dependencies_search(const struct object *object, const char *name, struct object *definer);

/* The address of that definition, or NULL. */
void *dependencies_find(const struct object *object, const char *name);

/* Finds the object whose dependency on this one caused it to be loaded. False if there is none. */
bool dependencies_user(const struct object *object, struct object *user);

/* Follows dependencies_user to its end: the program, or a library that was passed to dlopen. */
struct object dependencies_root(struct object object);

#endif
