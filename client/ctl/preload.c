#include "client/ctl/preload.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "client/ctl/launch.h"
#include "client/ctl/layout.h"

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

static blasd_status prepend_path(const char *variable, const char *path, struct error *err)
{
    const char *rest = getenv(variable);
    char *value;

    if (asprintf(&value, "%s%s%s", path, rest && *rest ? ":" : "", rest ? rest : "") < 0)
        return error_from_errno(err, "setting %s", variable);
    setenv(variable, value, 1);
    free(value);
    return BLASD_OK;
}

/* By search path: preloaded, its xerbla_ would displace the program's own. */
static blasd_status prefer_reference_lapack(struct error *err)
{
    if (access(REFERENCE_LAPACK_DIR "/liblapack.so.3", R_OK) != 0)
        return FAIL(err, BLASD_UNSUPPORTED,
                    "there is no reference LAPACK in %s; install the package liblapack3",
                    REFERENCE_LAPACK_DIR);
    return prepend_path("LD_LIBRARY_PATH", REFERENCE_LAPACK_DIR, err);
}

blasd_status preload_arrange(bool reference_lapack, struct error *err)
{
    char library[PATH_MAX];

    if (find_preload_library(library, err) || (reference_lapack && prefer_reference_lapack(err)))
        return err->status;
    if (strpbrk(library, " :"))
        return FAIL(err, BLASD_INVALID_ARGUMENT,
                    "LD_PRELOAD cannot hold a path with a space or a colon: %s", library);
    return prepend_path("LD_PRELOAD", library, err);
}

static int launch_for_everyone(void)
{
    char socket[PATH_MAX];
    struct error err;
    cpu_set_t cpus;
    bool started;

    /* mpirun binds each rank to a core, but the daemon serves them all. */
    memset(&cpus, 0xff, sizeof cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    socket_to_serve(socket);
    /* It outlives the program, and must not keep the program's file system busy. */
    if (*socket == '/' && chdir("/") != 0)
        return complain("leaving the working folder: %s", strerror(errno));
    return launch_daemon(socket, NULL, &started, &err) ? complain("%s", err.text) : EXIT_SUCCESS;
}

void ensure_daemon(void)
{
    const char *mode = getenv("BLASD_MODE");
    pid_t child;

    if ((mode && strcmp(mode, "off") == 0) || daemon_answers(NULL))
        return;
    /* Through a child, so that the program that takes our place does not become its parent. */
    child = fork();
    if (child == 0)
        _exit(launch_for_everyone());
    if (child < 0)
        complain("starting the daemon: %s", strerror(errno));
    else
        waitpid(child, NULL, 0);
}

void execute(char **argv)
{
    int failure;

    execvp(argv[0], argv);
    failure = errno;
    complain("%s: %s", argv[0], strerror(failure));
    _exit(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}
