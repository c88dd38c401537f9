#include "client/ctl/trace.h"

#include <fcntl.h>
#include <glob.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/ctl/command.h"
#include "client/ctl/layout.h"
#include "client/ctl/preload.h"
#include "protocol/json.h"
#include "protocol/util.h"

/* A few routines stand for each library, under any prefix (cblas_, scipy_) or suffix (64_). */
#define BLAS_STEMS "axpy|dot|nrm2|scal|gemv|ger|gemm|symm|syrk|herk|trmm|trsm"
#define LAPACK_STEMS "gesv|getrf|posv|potrf|geqrf|gels|gesdd|gesvd|geev|syev|syevd|syevr"
#define SYMBOL_PATTERN                                                                             \
    "^((scipy_|cblas_|LAPACKE_)*)[sdcz]((" BLAS_STEMS ")|" LAPACK_STEMS ")(_?64)?_?$"
enum { BLAS_GROUP = 4 };

static void note_file(json_t *set, const char *file, const char *value)
{
    char real[PATH_MAX];

    json_object_set_new_nocheck(set, realpath(file, real) ? real : file, json_text(value));
}

/*
 * `taken` holds the symbols that the process has bound to us so far. When one is first called, we
 * look it up in the host BLAS, and gemm beside it; the loader reports those as bindings too.
 */
static void note_blas(struct trace *trace, json_t *taken, const char *from, const char *to,
                      const char *symbol)
{
    char real[PATH_MAX];

    if (strcmp(basename(to), PRELOAD_NAME) == 0) {
        json_object_set_new(taken, symbol, json_true());
        note_file(trace->callers, from, "");
    } else if (!json_object_get(taken, symbol) &&
               !(json_object_size(taken) > 0 && strstr(symbol, "gemm"))) {
        note_file(trace->bypassers, from, realpath(to, real) ? real : to);
    }
}

/* Returns what lies between the two marks, and moves *text past it; NULL if they are not there. */
static char *cut_between(char **text, const char *before, const char *after)
{
    char *start = strstr(*text, before);
    char *end = start ? strstr(start + strlen(before), after) : NULL;

    if (!end)
        return NULL;
    *end = '\0';
    *text = end + 1;
    return start + strlen(before);
}

/* The loader writes: "PID: binding file FROM [0] to TO [0]: normal symbol `NAME'". */
static void read_bindings(const char *path, const regex_t *symbols, struct trace *trace)
{
    FILE *file = fopen(path, "re");
    char line[3 * PATH_MAX];
    json_t *taken;

    if (!file)
        return;
    taken = json_object();
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        const char *from = cut_between(&rest, "binding file ", " [");
        const char *to = cut_between(&rest, "] to ", " [");
        const char *symbol = cut_between(&rest, "symbol `", "'");
        regmatch_t groups[BLAS_GROUP + 1];

        /* A library binds to itself for its own calls, and for each dlsym. */
        if (!from || !to || !symbol || strcmp(from, to) == 0 ||
            strcmp(basename(from), PRELOAD_NAME) == 0 ||
            regexec(symbols, symbol, COUNT(groups), groups, 0) != 0)
            continue;
        if (groups[BLAS_GROUP].rm_so >= 0)
            note_blas(trace, taken, from, to, symbol);
        else
            note_file(trace->lapack, to, "");
    }
    json_decref(taken);
    fclose(file);
}

/* Reads each process's file, and removes the folder. */
static void collect_bindings(const char *folder, struct trace *trace)
{
    char pattern[PATH_MAX];
    glob_t files = { 0 };
    regex_t symbols;

    snprintf(pattern, sizeof pattern, "%s/*", folder);
    if (regcomp(&symbols, SYMBOL_PATTERN, REG_EXTENDED) != 0)
        abort();
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        read_bindings(files.gl_pathv[i], &symbols, trace);
        unlink(files.gl_pathv[i]);
    }
    globfree(&files);
    regfree(&symbols);
    rmdir(folder);
}

/* Passes the program's stderr on, and notes what BLASD_LOG=summary says there. */
static void read_summaries(FILE *stream, struct trace *trace)
{
    char line[2 * PATH_MAX];

    while (fgets(line, sizeof line, stream)) {
        const char *ours = strstr(line, "blasd: ");
        long long on_daemon, on_host;
        char *rest = line;
        const char *host;

        fputs(line, stderr);
        if (ours && sscanf(ours, "blasd: %*d call%*[s:] %lld on the daemon, %lld", &on_daemon,
                           &on_host) == 2) {
            trace->on_daemon += on_daemon;
            trace->on_host += on_host;
        } else if ((host = cut_between(&rest, "blasd: host BLAS: ", "\n"))) {
            note_file(trace->host_blas, host, "");
        }
    }
}

_Noreturn static void become_program(char **argv, const char *folder, int errors)
{
    char output[PATH_MAX];

    snprintf(output, sizeof output, "%s/bindings", folder);
    setenv("LD_DEBUG", "bindings", 1);
    setenv("LD_DEBUG_OUTPUT", output, 1);
    setenv("BLASD_LOG", "summary", 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    execute(argv);
}

static blasd_status run_traced(char **argv, const char *folder, struct trace *trace,
                               struct error *err)
{
    blasd_status status = BLASD_OK;
    FILE *errors;
    int ends[2];
    pid_t child;

    if (pipe2(ends, O_CLOEXEC) != 0 || !(errors = fdopen(ends[0], "r")))
        return error_from_errno(err, "creating a pipe");
    fflush(stdout);
    child = fork();
    if (child == 0)
        become_program(argv, folder, ends[1]);
    if (child < 0)
        status = error_from_errno(err, "starting %s", argv[0]);
    /* An interrupt is for the program, whose trace is still to be read and removed. */
    signal(SIGINT, SIG_IGN);
    close(ends[1]);
    read_summaries(errors, trace);
    fclose(errors);
    if (child > 0)
        waitpid(child, &trace->wait_status, 0);
    return status;
}

blasd_status trace_program(char **argv, bool reference_lapack, struct trace *trace,
                           struct error *err)
{
    char folder[] = "/tmp/blasd-doctor.XXXXXX";
    blasd_status status;

    *trace = (struct trace){ .callers = json_object(),
                             .bypassers = json_object(),
                             .host_blas = json_object(),
                             .lapack = json_object() };
    if (preload_arrange(argv[0], reference_lapack, err))
        return err->status;
    if (!mkdtemp(folder))
        return error_from_errno(err, "creating %s", folder);
    status = run_traced(argv, folder, trace, err);
    collect_bindings(folder, trace);
    return status;
}

void trace_release(struct trace *trace)
{
    json_decref(trace->callers);
    json_decref(trace->bypassers);
    json_decref(trace->host_blas);
    json_decref(trace->lapack);
}
