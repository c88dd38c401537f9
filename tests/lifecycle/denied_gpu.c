/*
 * When preloaded, this simulates a GPU's device file that the program's control group may not open.
 */
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#define NODE "/dev/nvidia0"

int glob(const char *pattern, int flags, int (*errfunc)(const char *, int), glob_t *pglob)
{
    __typeof__(glob) *next = dlsym(RTLD_NEXT, "glob");

    (void)pattern;
    return next(NODE, flags | GLOB_NOCHECK, errfunc, pglob);
}

int access(const char *name, int type)
{
    __typeof__(access) *next = dlsym(RTLD_NEXT, "access");

    if (strcmp(name, NODE) != 0)
        return next(name, type);
    errno = EPERM;
    return -1;
}
