#include "client/dropin/summary.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/dropin/control.h"
#include "client/dropin/report.h"
#include "client/dropin/settings.h"
#include "client/dropin/variant.h"
#include "protocol/util/text.h"

enum { ROWS = OP_COUNT * PREC_COUNT };

struct usage {
    _Atomic long long calls[BACKEND_COUNT], nanoseconds[BACKEND_COUNT];
};

/* Shared with forked children, since workers such as Python's and R's end without calling exit. */
static struct {
    struct usage rows[ROWS];
    pid_t first_process;
    atomic_bool first_has_exited;
} * shared;

static bool prints_at_exit;

void summary_begin(bool print_at_exit)
{
    void *memory;

    prints_at_exit = print_at_exit;
    if (shared)
        return;
    memory = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    shared = memory;
    shared->first_process = getpid();
}

/* A program may make no BLAS call, or leave even the first to its children. */
__attribute__((constructor)) static void count_from_the_start(void)
{
    const bool wanted = variable_read(&LOG_VARIABLE) == LOG_SUMMARY;

    if ((wanted || report_is_wanted()) && !variant_only_forwards())
        summary_begin(wanted);
}

void summary_count(const struct call *call, enum backend backend, int calls, double seconds)
{
    struct usage *row = shared ? &shared->rows[call->op * PREC_COUNT + call->precision] : NULL;

    if (!row)
        return;
    row->calls[backend] += calls;
    row->nanoseconds[backend] += (long long)(1e9 * seconds);
}

/* Copies the rows and adds them up. With `clear`, no later summary has the same calls. */
static void collect(struct usage rows[ROWS], struct usage *total, bool clear)
{
    for (int i = 0; shared && i < ROWS; i++)
        for (enum backend v = 0; v < BACKEND_COUNT; v++) {
            struct usage *row = &shared->rows[i];

            rows[i].calls[v] = clear ? atomic_exchange(&row->calls[v], 0) : row->calls[v];
            rows[i].nanoseconds[v] =
                clear ? atomic_exchange(&row->nanoseconds[v], 0) : row->nanoseconds[v];
            total->calls[v] += rows[i].calls[v];
            total->nanoseconds[v] += rows[i].nanoseconds[v];
        }
}

static long long calls_in(const struct usage *usage)
{
    return usage->calls[ON_DAEMON] + usage->calls[ON_HOST];
}

static void print_usage(FILE *out, const char *subject, const struct usage *u)
{
    print_line(out,
               "blasd: pid %d: %s: %lld calls: %lld on the daemon, %lld on the host; "
               "%.3f s on the daemon, %.3f s on the host",
               getpid(), subject, calls_in(u), u->calls[ON_DAEMON], u->calls[ON_HOST],
               1e-9 * (double)u->nanoseconds[ON_DAEMON], 1e-9 * (double)u->nanoseconds[ON_HOST]);
}

/*
 * A library has a struct host for each of its naming schemes and conventions, but is listed once.
 */
static bool is_repeated(const struct host *host)
{
    for (const struct host *other = host->next; other; other = other->next)
        if (other->used && strcmp(other->path, host->path) == 0 && other->state == host->state &&
            other->wide == host->wide && other->lapack == host->lapack)
            return true;
    return false;
}

static void print_hosts(FILE *out)
{
    for (const struct host *host = host_list(); host; host = host->next) {
        if (!host->used || is_repeated(host))
            continue;
        if (host->state == HOST_KNOWN)
            print_line(out, "blasd: pid %d: host %s: %s%s", getpid(),
                       host->lapack ? "LAPACK" : "BLAS", host->path,
                       host->wide ? ", with 64-bit integers" : "");
        else
            print_line(out, "blasd: pid %d: calls to %s went there untouched and uncounted: %s",
                       getpid(), host->path, host_unknown_reason(host));
    }
}

/* The caller frees it. NULL if there is no memory. */
static char *describe(const struct usage rows[ROWS], const struct usage *total, bool complete)
{
    char *text = NULL, name[ROUTINE_NAME_SIZE];
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        return NULL;
    print_usage(out, program_invocation_short_name, total);
    for (int i = 0; i < ROWS; i++)
        if (calls_in(&rows[i]) > 0) {
            routine_name(i / PREC_COUNT, i % PREC_COUNT, name);
            print_usage(out, name, &rows[i]);
        }
    print_hosts(out);
    if (!complete)
        print_line(out,
                   "blasd: pid %d: calls that go straight to the host are counted only under "
                   "BLASD_LOG=summary",
                   getpid());
    fclose(out);
    return text;
}

/* The first process reports for its children too. One that outlives it reports what came later. */
__attribute__((destructor)) static void summarise_at_exit(void)
{
    const bool first = shared && shared->first_process == getpid();
    char counts[64], *text;

    if (!shared || !(first || shared->first_has_exited))
        return;
    struct usage rows[ROWS] = { 0 }, total = { 0 };

    shared->first_has_exited = true;
    collect(rows, &total, true);
    snprintf(counts, sizeof counts, "%lld %lld", total.calls[ON_DAEMON], total.calls[ON_HOST]);
    report(REPORT_CALLS, "", counts);
    if (!prints_at_exit || (!first && calls_in(&total) == 0))
        return;
    text = describe(rows, &total, true);
    log_text(text ? text : "");
    free(text);
}

const char *blasd_summary(void)
{
    static char *_Atomic last;
    struct usage rows[ROWS] = { 0 }, total = { 0 };
    const bool complete = settings()->counts_all || settings()->log == LOG_CALLS;
    char *text;

    collect(rows, &total, false);
    text = describe(rows, &total, complete);
    free(atomic_exchange(&last, text));
    return text ? text : "";
}

void blasd_summary_r(const char **text)
{
    *text = blasd_summary();
}
