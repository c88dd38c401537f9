#include "client/dropin/dependencies.h"

#include <string.h>

/* A search gives up after this many objects. */
enum { MAX_SEARCHED = 512 };

static bool matches_needed(const struct object *object, const char *needed)
{
    const uintptr_t soname = object_value(object, DT_SONAME);

    return strcmp(strchr(needed, '/') ? object->name : basename(object->name), needed) == 0 ||
           (soname && strcmp((const char *)object_table(object, DT_STRTAB) + soname, needed) == 0);
}

/* Returns the object's next DT_NEEDED name, or NULL. Start with *entry set to NULL. */
static const char *next_needed(const struct object *object, const Elf64_Dyn **entry)
{
    for (*entry = *entry ? *entry + 1 : object->dynamic; *entry && (*entry)->d_tag != DT_NULL;
         ++*entry)
        if ((*entry)->d_tag == DT_NEEDED)
            return (const char *)object_table(object, DT_STRTAB) + (*entry)->d_un.d_val;
    return NULL;
}

struct by_name {
    const char *name;
    struct object found;
};

static bool has_name(const struct object *object, void *argument)
{
    struct by_name *search = argument;

    search->found = *object;
    return matches_needed(object, search->name);
}

/* A breadth-first search. The queue identifies an object by the address of its dynamic section. */
bool dependencies_visit(const struct object *object,
                        bool (*visit)(const struct object *object, void *argument), void *argument)
{
    const Elf64_Dyn *queue[MAX_SEARCHED] = { object->dynamic };
    int count = 1;

    if (visit(object, argument))
        return true;
    for (int i = 0; i < count; i++) {
        const Elf64_Dyn *entry = NULL;
        struct by_name next;
        struct object user;

        if (!object_at(queue[i], 0, &user))
            continue;
        while ((next.name = next_needed(&user, &entry)) && count < MAX_SEARCHED) {
            int place = 0;

            if (!objects_visit(has_name, &next))
                continue;
            while (place < count && queue[place] != next.found.dynamic)
                place++;
            if (place == count && visit(&next.found, argument))
                return true;
            queue[place] = next.found.dynamic;
            count += place == count;
        }
    }
    return false;
}

static bool defines_name(const struct object *object, void *argument)
{
    struct by_name *search = argument;

    search->found = *object;
    return object_defines(object, search->name);
}

bool dependencies_search(const struct object *object, const char *name, struct object *definer)
{
    struct by_name search = { name };
    const bool found = dependencies_visit(object, defines_name, &search);

    *definer = search.found;
    return found;
}

void *dependencies_find(const struct object *object, const char *name)
{
    struct object definer;

    return dependencies_search(object, name, &definer) ? object_find(&definer, name) : NULL;
}

/*
 * True for an object that needs the one named in the search, or is that one. Objects are visited in
 * the order of their loading, so the search covers only those that were loaded earlier.
 */
static bool needs_or_is(const struct object *earlier, void *argument)
{
    struct by_name *search = argument;
    const Elf64_Dyn *entry = NULL;
    const char *needed;

    search->found = *earlier;
    while (earlier->name != search->name && (needed = next_needed(earlier, &entry)))
        if (strcmp(basename(needed), basename(search->name)) == 0)
            return true;
    return earlier->name == search->name;
}

bool dependencies_user(const struct object *object, struct object *user)
{
    struct by_name search = { object->name };

    if (!objects_visit(needs_or_is, &search) || search.found.name == object->name)
        return false;
    *user = search.found;
    return true;
}

struct object dependencies_root(struct object object)
{
    while (dependencies_user(&object, &object))
        continue;
    return object;
}
