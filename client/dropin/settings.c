#include "client/dropin/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "client/dropin/journal.h"

enum { CHOICES = 3 };

static struct settings loaded;

/* The first name is the default. */
static int choose(const char *variable, const char *const names[CHOICES])
{
    const char *value = getenv(variable);

    if (!value || !*value)
        return 0;
    for (int i = 0; i < CHOICES; i++)
        if (strcasecmp(value, names[i]) == 0)
            return i;
    say("%s is \"%s\", but must be %s, %s or %s; using %s", variable, value, names[0], names[1],
        names[2], names[0]);
    return 0;
}

static void load(void)
{
    const char *host = secure_getenv("BLASD_HOST_BLAS");

    loaded.mode = choose("BLASD_MODE", (const char *[]){ "auto", "require", "off" });
    loaded.log = choose("BLASD_LOG", (const char *[]){ "none", "summary", "calls" });
    snprintf(loaded.host_blas, sizeof loaded.host_blas, "%s", host ? host : "");
    if (loaded.log == LOG_SUMMARY)
        journal_summarise_at_exit();
}

/* A program may leave even its first BLAS call to its children, whose calls it must sum up. */
__attribute__((constructor)) static void count_from_the_start(void)
{
    const char *log = getenv("BLASD_LOG");

    if (log && strcasecmp(log, "summary") == 0)
        journal_summarise_at_exit();
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return &loaded;
}
