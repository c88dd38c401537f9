#include "client/dropin/report.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "protocol/util.h"

bool report_is_wanted(void)
{
    return secure_getenv(REPORT_VARIABLE);
}

/* The file is opened each time, as the program may close any descriptor. */
void report(enum report_kind kind, const char *file, const char *detail)
{
    const char *path = secure_getenv(REPORT_VARIABLE), letter = kind;
    const int fd = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    char real[PATH_MAX];

    if (fd < 0)
        return;
    if (realpath(*file ? file : "/proc/self/exe", real))
        file = real;
    const struct iovec parts[] = {
        { (void *)&letter, 1 },
        { (void *)file, strlen(file) + 1 },
        { (void *)detail, strlen(detail) + 1 },
    };

    (void)!writev(fd, parts, COUNT(parts));
    close(fd);
}
