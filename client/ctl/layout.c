#include "client/ctl/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `relative` starts at blasctl's folder. */
static blasd_status find_file(const char *relative, char path[PATH_MAX], struct error *err)
{
    char self[PATH_MAX], joined[2 * PATH_MAX];

    if (!realpath("/proc/self/exe", self))
        return error_from_errno(err, "finding blasctl's own folder");
    *strrchr(self, '/') = '\0';
    snprintf(joined, sizeof joined, "%s/%s", self, relative);
    if (!realpath(joined, path))
        return error_from_errno(err, "the installation is incomplete: %s", joined);
    return BLASD_OK;
}

blasd_status find_daemon_program(char path[PATH_MAX], struct error *err)
{
    return find_file("blasd", path, err);
}

blasd_status find_preload_library(char path[PATH_MAX], struct error *err)
{
    if (find_file(LT_OBJDIR PRELOAD_NAME, path, err) &&
        find_file(LIBDIR_FROM_BINDIR "/" PACKAGE "/" PRELOAD_NAME, path, err))
        return err->status;
    if (strpbrk(path, " :"))
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "LD_PRELOAD cannot hold a path with a space or a colon: %s", path);
    return BLASD_OK;
}
