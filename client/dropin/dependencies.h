/* Which objects need which. As in object.h, nothing here calls the loader. */
#ifndef CLIENT_DROPIN_DEPENDENCIES_H
#define CLIENT_DROPIN_DEPENDENCIES_H

#include "client/dropin/object.h"

/* As objects_visit, for the object and all that it needs, in the order of dlsym. */
bool dependencies_visit(const struct object *object,
                        bool (*visit)(const struct object *object, void *argument), void *argument);

/* The first of those to define the name. */
bool dependencies_search(const struct object *object, const char *name, struct object *definer);

/* The object that brought this one in by needing it. False if none did. */
bool dependencies_user(const struct object *object, struct object *user);

/* The object for whose sake this one was loaded: the program, or what dlopen was asked for. */
struct object dependencies_root(struct object object);

#endif
