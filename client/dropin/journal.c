#include "client/dropin/journal.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "client/dropin/settings.h"
#include "protocol/text.h"

enum { MAX_HOSTS = 8 };

/* Shared with forked children, since workers such as Python's and R's end without calling exit. */
static _Atomic long long (*counts)[PREC_COUNT][VENUE_COUNT];
static const char *_Atomic hosts[MAX_HOSTS];

void say(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vprint_line(stderr, "blasd: ", format, args);
    va_end(args);
}

void die(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vprint_line(stderr, "blasd: ", format, args);
    va_end(args);
    exit(EXIT_FAILURE);
}

static void say_counts(const char *subject, long long daemon, long long host)
{
    say("%s%s%lld calls: %lld on the daemon, %lld on the host", subject, *subject ? ": " : "",
        daemon + host, daemon, host);
}

static void summarise(void)
{
    long long taken[OP_COUNT * PREC_COUNT][VENUE_COUNT], total[VENUE_COUNT] = { 0 };

    /* Whichever process exits reports the calls that no other has. */
    for (int i = 0; i < OP_COUNT * PREC_COUNT; i++)
        for (enum venue venue = 0; venue < VENUE_COUNT; venue++) {
            taken[i][venue] = atomic_exchange(&counts[i / PREC_COUNT][i % PREC_COUNT][venue], 0);
            total[venue] += taken[i][venue];
        }
    if (total[ON_DAEMON] + total[ON_HOST] == 0)
        return;
    for (int i = 0; i < MAX_HOSTS && hosts[i]; i++)
        say("host BLAS: %s", hosts[i]);
    say_counts("", total[ON_DAEMON], total[ON_HOST]);
    for (int i = 0; i < OP_COUNT * PREC_COUNT; i++) {
        const long long *count = taken[i];
        char name[ROUTINE_NAME_SIZE];

        if (count[ON_DAEMON] + count[ON_HOST] == 0)
            continue;
        routine_name(i / PREC_COUNT, i % PREC_COUNT, name);
        say_counts(name, count[ON_DAEMON], count[ON_HOST]);
    }
}

void journal_summarise_at_exit(void)
{
    void *memory;

    if (counts)
        return;
    memory = mmap(NULL, OP_COUNT * sizeof *counts, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED && atexit(summarise) == 0)
        counts = memory;
}

void journal_host(const char *path)
{
    for (int i = 0; i < MAX_HOSTS; i++) {
        const char *known = NULL;

        if (atomic_compare_exchange_strong(&hosts[i], &known, path) || strcmp(known, path) == 0)
            return;
    }
}

void journal_call(const struct call *call, enum venue venue, const char *reason,
                  const double expected[VENUE_COUNT])
{
    const char *place = venue == ON_DAEMON ? "daemon" : "host";
    char text[128];

    if (settings()->log == LOG_SUMMARY && counts)
        counts[call->op][call->precision][venue]++;
    if (settings()->log != LOG_CALLS)
        return;
    call_describe(call, text, sizeof text);
    if (expected[ON_DAEMON] > 0 && expected[ON_HOST] > 0)
        say("%s: %s (%s; expected %.2f ms on the host, %.2f ms on the daemon)", text, place, reason,
            1e3 * expected[ON_HOST], 1e3 * expected[ON_DAEMON]);
    else
        say("%s: %s (%s)", text, place, reason);
}
