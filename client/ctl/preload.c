#include "client/ctl/preload.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/ctl/command.h"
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

/* R's launcher puts this before LD_LIBRARY_PATH. Its default is R's own folder and the system's. */
#define R_SEARCH_PATH "R_LD_LIBRARY_PATH"

/* If the program is R, sets the variable to R's own folder, so that others can be put before it. */
static void spell_out_r_search_path(const char *program)
{
    const char *name = basename(program);
    char text[PATH_MAX];
    FILE *answer;

    if (getenv(R_SEARCH_PATH) || (strcmp(name, "R") != 0 && strcmp(name, "Rscript") != 0))
        return;
    snprintf(text, sizeof text, "%.*sR", (int)(name - program), program);
    setenv("BLASD_R", text, 1); /* so that the shell takes it as one word */
    answer = popen("home=$(\"$BLASD_R\" RHOME 2>/dev/null) && printf %s/lib \"$home\"", "re");
    unsetenv("BLASD_R");
    if (!answer)
        return;
    if (fgets(text, sizeof text, answer) && *text == '/')
        setenv(R_SEARCH_PATH, text, 1);
    pclose(answer);
}

/*
 * R loads its BLAS long before its LAPACK. If that BLAS is OpenBLAS, its LAPACK routines would take
 * precedence over any others. So R is given our libblas.so.3, which is in the same folder as the
 * preload `library`, and does not export them.
 */
static blasd_status extend_r_search_path(const char *program, const char *library,
                                         struct error *err)
{
    char folders[PATH_MAX + sizeof REFERENCE_LAPACK_DIR];

    spell_out_r_search_path(program);
    snprintf(folders, sizeof folders, "%s:%.*s", REFERENCE_LAPACK_DIR,
             (int)(strrchr(library, '/') - library), library);
    return getenv(R_SEARCH_PATH) ? prepend_path(R_SEARCH_PATH, folders, err) : BLASD_OK;
}

/*
 * This uses the search path. If the reference LAPACK were preloaded, its xerbla_ would replace the
 * program's own.
 */
static blasd_status prefer_reference_lapack(const char *program, const char *library,
                                            struct error *err)
{
    if (access(REFERENCE_LAPACK_DIR "/liblapack.so.3", R_OK) != 0)
        return FAIL(err, BLASD_UNSUPPORTED,
                    "there is no reference LAPACK in %s; install the package liblapack3",
                    REFERENCE_LAPACK_DIR);
    if (extend_r_search_path(program, library, err))
        return err->status;
    return prepend_path("LD_LIBRARY_PATH", REFERENCE_LAPACK_DIR, err);
}

blasd_status preload_arrange(const char *program, bool reference_lapack, struct error *err)
{
    char library[PATH_MAX];

    if (find_preload_library(library, err) ||
        (reference_lapack && prefer_reference_lapack(program, library, err)))
        return err->status;
    /*
     * After a call, OpenBLAS's idle threads spin for 2^28 cycles, about 0.1 s, on the cores that
     * copy the next call's operands. 2^22 cycles are still ten times as long as waking them takes.
     */
    setenv("OPENBLAS_THREAD_TIMEOUT", "22", 0);
    /*
     * The preload library sets this default too, but a program's own __asan_default_options wins.
     */
    if (prepend_path("ASAN_OPTIONS", "verify_asan_link_order=0", err))
        return err->status;
    return prepend_path("LD_PRELOAD", library, err);
}

void execute(char **argv)
{
    int failure;

    execvp(argv[0], argv);
    failure = errno;
    complain("%s: %s", argv[0], strerror(failure));
    _exit(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}
