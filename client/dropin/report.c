#include "client/dropin/report.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "protocol/util/util.h"

bool report_is_wanted(void)
{
    return secure_getenv(REPORT_VARIABLE);
}

/* The file is opened each time, as the program may close any descriptor. */
__attribute__((noinline)) static void append(const char *path, char letter, const char *file,
                                             const char *detail)
{
    const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    char real[PATH_MAX];

    if (fd < 0)
        return;
    if (realpath(*file ? file : "/proc/self/exe", real))
        file = real;
    const struct iovec parts[] = {
        { &letter, 1 },
        { (void *)file, strlen(file) + 1 },
        { (void *)detail, strlen(detail) + 1 },
    };

    (void)!writev(fd, parts, COUNT(parts));
    close(fd);
}

void report(enum report_kind kind, const char *file, const char *detail)
{
    const char *path = secure_getenv(REPORT_VARIABLE);

    if (path)
        append(path, (char)kind, file, detail);
}
