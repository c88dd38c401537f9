#include "client/dropin/dependencies.h"

#include <string.h>

/* A search that would go further gives up. */
enum { MAX_SEARCHED = 512 };

static bool answers_to(const struct object *object, const char *needed)
{
    const uintptr_t soname = object_value(object, DT_SONAME);

    return strcmp(strchr(needed, '/') ? object->name : basename(object->name), needed) == 0 ||
           (soname && strcmp((const char *)object_table(object, DT_STRTAB) + soname, needed) == 0);
}

/* Steps through the names that the object needs. *entry is NULL at first. */
static const char *next_needed(const struct object *object, const Elf64_Dyn **entry)
{
    for (*entry = *entry ? *entry + 1 : object->dynamic; *entry && (*entry)->d_tag != DT_NULL;
         ++*entry)
        if ((*entry)->d_tag == DT_NEEDED)
            return (const char *)object_table(object, DT_STRTAB) + (*entry)->d_un.d_val;
    return NULL;
}

struct by_name {
    const char *needed;
    struct object found;
};

static bool has_name(const struct object *object, void *argument)
{
    struct by_name *search = argument;

    search->found = *object;
    return answers_to(object, search->needed);
}

/* Breadth first. The queue knows an object by its dynamic section. */
bool dependencies_search(const struct object *object, const char *name, struct object *definer)
{
    const Elf64_Dyn *queue[MAX_SEARCHED] = { object->dynamic };
    int count = 1;

    *definer = *object;
    if (object_defines(object, name))
        return true;
    for (int i = 0; i < count; i++) {
        const Elf64_Dyn *entry = NULL;
        struct by_name next;
        struct object user;

        if (!object_at(queue[i], 0, &user))
            continue;
        while ((next.needed = next_needed(&user, &entry)) && count < MAX_SEARCHED) {
            int place = 0;

            if (!objects_visit(has_name, &next))
                continue;
            *definer = next.found;
            if (object_defines(definer, name))
                return true;
            while (place < count && queue[place] != definer->dynamic)
                place++;
            queue[place] = definer->dynamic;
            count += place == count;
        }
    }
    return false;
}

struct climb {
    struct object object;
    bool moved;
};

/* Objects are listed as they were loaded, so the first that needs one is what brought it in. */
static bool climb_to_user(const struct object *earlier, void *argument)
{
    struct climb *climb = argument;
    const Elf64_Dyn *entry = NULL;
    const char *needed;

    if (earlier->dynamic == climb->object.dynamic)
        return true;
    while ((needed = next_needed(earlier, &entry)))
        if (strcmp(basename(needed), basename(climb->object.name)) == 0) {
            *climb = (struct climb){ *earlier, true };
            return true;
        }
    return false;
}

struct object dependencies_root(struct object object)
{
    struct climb climb = { object, true };

    while (climb.moved) {
        climb.moved = false;
        objects_visit(climb_to_user, &climb);
    }
    return climb.object;
}
