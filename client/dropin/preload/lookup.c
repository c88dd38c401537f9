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

/* The objects that the program started with head the global scope, in their order of loading. */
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

/* Whether that object's scope has no definer but this one. */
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

/* Any other library that defines the name might be global, or become so. */
static bool needs_every_definer(const struct object *object, const char *name)
{
    struct fingerprint needed = { name };

    dependencies_visit(object, add_definer, &needed);
    return needed.sum == lookup_fingerprint(name);
}

/*
 * What the program starts with is bound in the global scope. What dlopen loads also has the scope
 * of the object that was asked for, which comes second or, with RTLD_DEEPBIND, first. The loader
 * tells neither which, nor what else is global. So all the possibilities must agree.
 */
void *lookup_for(const struct object *object, const char *name, bool *for_good)
{
    struct search search = { name, object, first_objects };
    const struct object *const definer = &search.definer;
    struct object root;
    void *function;

    objects_visit(search_first_objects, &search);
    *for_good = search.found;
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
