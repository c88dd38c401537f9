#include "client/dropin/preload/lookup.h"

#include <dlfcn.h>

#include "protocol/util.h"

/* A program that is not position-independent lends its linkage table's addresses to everyone. */
static void *find_globally(const char *name)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    const Elf64_Sym *symbol = NULL;
    Dl_info info;

    if (found && dladdr1(found, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
        symbol->st_shndx == SHN_UNDEF)
        return dlsym(RTLD_NEXT, name);
    return found;
}

/* In the object and in those that it needs. */
static void *find_from(const struct object *object, const char *name)
{
    void *library = dlopen(object->info.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    void *found = library ? dlsym(library, name) : NULL;

    if (library)
        dlclose(library);
    return found;
}

/*
 * What the program needs is bound in the global scope. What dlopen loads also has a scope of its
 * own, which comes second or, with RTLD_DEEPBIND, first. The loader does not tell which, so the two
 * must agree.
 */
void *lookup_for(const struct object *object, const char *name)
{
    const struct object root = object_root(*object);
    void *found[3] = { find_globally(name) }, *agreed = NULL;

    if (*root.info.dlpi_name) {
        found[1] = find_from(&root, name);
        found[2] = find_from(object, name);
    }
    dlerror(); /* the program is not to see our misses */
    for (size_t i = 0; i < COUNT(found); i++) {
        if (agreed && found[i] && found[i] != agreed)
            return NULL;
        agreed = found[i] ? found[i] : agreed;
    }
    return agreed;
}
