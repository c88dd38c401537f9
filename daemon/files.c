#include "daemon/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

blasd_status make_folders(const char *path, struct error *err)
{
    char part[PATH_MAX];

    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        if (mkdir(part, 0700) != 0 && errno != EEXIST)
            return error_from_errno(err, "creating %s", part);
    }
    return BLASD_OK;
}

static int remove_one(const char *path, const struct stat *st, int kind, struct FTW *position)
{
    (void)st, (void)kind, (void)position;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

blasd_status read_whole_file(const char *path, int64_t limit, unsigned char **bytes, size_t *size,
                             struct error *err)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    blasd_status status = BLASD_OK;
    unsigned char *data = NULL;
    struct stat st;
    ssize_t got;

    if (fd < 0)
        return error_from_errno(err, "%s", path);
    if (fstat(fd, &st) != 0 || !S_ISREG(st.st_mode)) {
        status = FAIL(err, BLASD_INVALID_ARGUMENT, "%s is not a plain file", path);
    } else if (st.st_size > limit) {
        status = FAIL(err, BLASD_LIMIT, "%s has more than %lld bytes", path, (long long)limit);
    } else if (!(data = calloc((size_t)st.st_size + 1, 1)) ||
               (got = read(fd, data, (size_t)st.st_size)) < 0) {
        status = error_from_errno(err, "reading %s", path);
        free(data);
    } else {
        *bytes = data;
        *size = (size_t)got;
    }
    close(fd);
    return status;
}

blasd_status replace_file(const char *path, const void *bytes, size_t size, struct error *err)
{
    blasd_status status = BLASD_OK;
    char draft[PATH_MAX + 16];
    FILE *file;
    int fd;

    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "writing %s", path);
    file = fdopen(fd, "w");
    if (!file || fwrite(bytes, 1, size, file) != size || fflush(file) != 0 || fsync(fd) != 0 ||
        rename(draft, path) != 0) {
        status = error_from_errno(err, "writing %s", path);
        unlink(draft);
    }
    if (file)
        fclose(file);
    else
        close(fd);
    return status;
}
