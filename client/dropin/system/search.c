#include "client/dropin/system/search.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "client/dropin/dependencies.h"
#include "client/dropin/library.h"

static bool is_this_library(const char *path)
{
    struct stat theirs, ours;
    Dl_info info;

    return dladdr(is_this_library, &info) && stat(info.dli_fname, &ours) == 0 &&
           stat(path, &theirs) == 0 && ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

/*
 * Returns the loader's search path for the object that depends on us, or NULL. The caller frees it.
 */
static Dl_serinfo *search_path(void)
{
    struct object user;
    Dl_serinfo size, *folders;
    Dl_info info;
    void *handle;

    if (!object_at(search_path, 0, &user))
        return NULL;
    dependencies_user(&user, &user);
    if (!dladdr1(user.dynamic, &info, &handle, RTLD_DL_LINKMAP) ||
        dlinfo(handle, RTLD_DI_SERINFOSIZE, &size) != 0 || !(folders = malloc(size.dls_size)))
        return NULL;
    *folders = size;
    dlinfo(handle, RTLD_DI_SERINFO, folders);
    return folders;
}

static const char *library_in(const Dl_serinfo *folders, unsigned index, const char *name,
                              char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", (folders->dls_serpath + index)->dls_name, name);
    return path;
}

void search_for_host(const char *name, const char *const others[],
                     bool (*accept)(const struct object *library, void *argument), void *argument)
{
    Dl_serinfo *const folders = search_path();
    const unsigned count = folders ? folders->dls_cnt : 0;
    struct object library;
    char path[PATH_MAX];
    unsigned ours = 0;
    bool done = false;

    /*
     * Start after our own folder: a library earlier in the path must have forwarded the call to us.
     */
    while (ours < count && !is_this_library(library_in(folders, ours, name, path)))
        ours++;
    for (unsigned i = ours < count ? ours + 1 : 0; !done && i < count; i++)
        done = library_open(library_in(folders, i, name, path), &library) &&
               accept(&library, argument);
    for (size_t i = 0; !done && others[i]; i++)
        done = library_open(others[i], &library) && accept(&library, argument);
    free(folders);
    dlerror(); /* clears the error, so that the program does not see our failed attempts */
}
