#include "protocol/wire/address.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/wire/allocation.h"

const char *socket_from_environment(void)
{
    const char *path = secure_getenv("BLASD_SOCKET");

    return path && *path ? path : NULL;
}

bool socket_of_user(char path[PATH_MAX])
{
    const char *runtime = secure_getenv("XDG_RUNTIME_DIR");
    char allocation[ALLOCATION_SIZE], suffix[SUFFIX_SIZE];

    describe_allocation(allocation);
    socket_suffix(allocation, suffix);
    if (runtime && *runtime == '/')
        snprintf(path, PATH_MAX, "%s/blasd/socket%s", runtime, suffix);
    else
        snprintf(path, PATH_MAX, "/tmp/blasd-%u/socket%s", geteuid(), suffix);
    return *allocation;
}

blasd_status socket_prepare_folder(const char *path, bool for_others, struct error *err)
{
    char own[PATH_MAX], copy[PATH_MAX];
    const char *folder;
    struct stat st;

    snprintf(copy, sizeof copy, "%s", path);
    folder = dirname(copy);
    socket_of_user(own);
    if (for_others && strcmp(path, own) == 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "%s is for you alone; give a shared daemon another socket, such as %s", path,
                    MACHINE_SOCKET);
    const bool private = strcmp(folder, dirname(own)) == 0;

    if ((mkdir(folder, private ? 0700 : 0755) != 0 && errno != EEXIST) || lstat(folder, &st) != 0)
        return error_from_errno(err, "creating the socket's folder %s", folder);
    if (private &&
        (!S_ISDIR(st.st_mode) || st.st_uid != geteuid() || st.st_mode & (S_IRWXG | S_IRWXO)))
        return FAIL(err, BLASD_DENIED, "%s must be a folder that you own, with mode 700", folder);
    return BLASD_OK;
}

blasd_status socket_address(const char *path, struct sockaddr_un *address, struct error *err)
{
    const size_t length = strlen(path);

    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    if (length == 0 || length >= sizeof address->sun_path)
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "a socket's path must have 1 to %zu bytes, and this has %zu: %s",
                    sizeof address->sun_path - 1, length, path);
    memcpy(address->sun_path, path, length);
    return BLASD_OK;
}
