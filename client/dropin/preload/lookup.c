#include "client/dropin/preload/lookup.h"

#include <dlfcn.h>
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

static bool search_global_libraries(const char *name, struct object *definer)
{
    const void *found = dlsym(RTLD_DEFAULT, name);

    dlerror(); /* the program is not to see our miss */
    return found && object_at(found, 0, definer);
}

/* Takes the definer from there if there is none yet. False if there is another. */
static bool agrees(struct search *search, const struct object *scope)
{
    struct object definer;

    if (!dependencies_search(scope, search->name, &definer))
        return true;
    if (!search->found)
        search->definer = definer;
    search->found = true;
    return search->definer.dynamic == definer.dynamic;
}

/*
 * What the program starts with is bound in the global scope. What dlopen loads also has a scope of
 * its own, which comes second or, with RTLD_DEEPBIND, first. The loader does not tell which, so the
 * two must agree.
 */
void *lookup_for(const struct object *object, const char *name, bool *for_good)
{
    struct search search = { name, object, first_objects };
    struct object root;
    void *function;

    objects_visit(search_first_objects, &search);
    *for_good = search.found;
    if (!search.found && first_objects != LLONG_MAX)
        search.found = search_global_libraries(name, &search.definer);
    if (!search.user_is_first) {
        root = dependencies_root(*object);
        if (!agrees(&search, &root) || !agrees(&search, object))
            return NULL;
    }
    function = search.found ? object_find(&search.definer, name) : NULL;
    return function && object_contains(&search.definer, function, PF_X) ? function : NULL;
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
