#include "client/dropin/preload/lookup.h"

#include <limits.h>

#include "client/dropin/dependencies.h"

static long long first_objects = LLONG_MAX;

void lookup_note_start(long long objects)
{
    first_objects = objects;
}

struct search {
    const char *name;
    const struct object *user;
    long long left;
    bool user_is_first, found;
    struct object definer;
};

/*
 * The objects that the program started with come first in the global scope, in their order of
 * loading.
 */
static bool search_first_objects(const struct object *object, void *argument)
{
    struct search *search = argument;

    search->user_is_first |= object->dynamic == search->user->dynamic;
    if (!search->found && object_defines(object, search->name)) {
        search->found = true;
        search->definer = *object;
    }
    return --search->left == 0;
}

/* Whether a search of `scope` and its dependencies finds the name in `definer`, or nowhere. */
static bool agrees(const struct object *scope, const char *name, const struct object *definer)
{
    struct object other;

    return !dependencies_search(scope, name, &other) || other.dynamic == definer->dynamic;
}

struct fingerprint {
    const char *name;
    uintptr_t sum;
};

static bool add_definer(const struct object *object, void *argument)
{
    struct fingerprint *fingerprint = argument;

    if (object_defines(object, fingerprint->name))
        fingerprint->sum += (uintptr_t)object->dynamic;
    return false;
}

uintptr_t lookup_fingerprint(const char *name)
{
    struct fingerprint fingerprint = { name };

    objects_visit(add_definer, &fingerprint);
    return fingerprint.sum;
}

/*
 * Whether every library that defines the name is the object or one of its dependencies. Any other
 * might be in the global scope, or join it later.
 */
static bool needs_every_definer(const struct object *object, const char *name)
{
    struct fingerprint needed = { name };

    dependencies_visit(object, add_definer, &needed);
    return needed.sum == lookup_fingerprint(name);
}

/*
 * An object that the program started with is bound in the global scope. One that dlopen loaded is
 * also bound in the scope of the library that was passed to dlopen. That scope is searched second
 * or, with RTLD_DEEPBIND, first. The loader reveals neither that order nor which later libraries
 * are global, so we give an answer only if all the possibilities agree.
 */
void *lookup_for(const struct object *object, const char *name, bool *permanent)
{
    struct search search = { name, object, first_objects };
    const struct object *const definer = &search.definer;
    struct object root;
    void *function;

    objects_visit(search_first_objects, &search);
    *permanent = search.found;
    if (!search.found &&
        !(dependencies_search(object, name, &search.definer) && needs_every_definer(object, name)))
        return NULL;
    if (!search.user_is_first) {
        root = dependencies_root(*object);
        if (!agrees(&root, name, definer) || !agrees(object, name, definer))
            return NULL;
    }
    function = object_has_old_version(definer, name) ? NULL : object_find(definer, name);
    return function && object_contains(definer, function, PF_X) ? function : NULL;
}
