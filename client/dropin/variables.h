/*
 * The environment variables that take one of three words. The drop-in libraries read them, and
 * `blasctl doctor` checks them.
 */
#ifndef CLIENT_DROPIN_VARIABLES_H
#define CLIENT_DROPIN_VARIABLES_H

#include <stdlib.h>
#include <strings.h>

enum mode { MODE_AUTO, MODE_REQUIRE, MODE_OFF };
enum log_level { LOG_NOTHING, LOG_SUMMARY, LOG_CALLS };

struct variable {
    const char *name, *words[3]; /* the first is the default */
};

static const struct variable MODE_VARIABLE = { "BLASD_MODE", { "auto", "require", "off" } };
static const struct variable LOG_VARIABLE = { "BLASD_LOG", { "none", "summary", "calls" } };

/* Expands to the printf format and arguments that complain of a variable's value. */
#define VARIABLE_MISTAKE(v)                                                                        \
    "%s is \"%s\", but must be %s, %s or %s; using %s", (v)->name, getenv((v)->name),              \
        (v)->words[0], (v)->words[1], (v)->words[2], (v)->words[0]

/* The word's index, or -1. */
static inline int variable_parse(const struct variable *variable, const char *word)
{
    for (int i = 0; i < 3; i++)
        if (strcasecmp(word, variable->words[i]) == 0)
            return i;
    return -1;
}

static inline int variable_read(const struct variable *variable)
{
    const char *value = getenv(variable->name);

    return value && *value ? variable_parse(variable, value) : 0;
}

#endif
