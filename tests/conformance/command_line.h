/* What the test programs for the BLAS and for LAPACK do alike with their command lines. */
#ifndef TESTS_CONFORMANCE_COMMAND_LINE_H
#define TESTS_CONFORMANCE_COMMAND_LINE_H

#include <err.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct suite {
    const char *name;
    int (*run)(void);
};

static inline const struct suite *find_suite(const struct suite *suites, size_t count,
                                             const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(suites[i].name, name) == 0)
            return &suites[i];
    errx(2, "no suite is called %s", name);
}

static inline int64_t parse_number(const char *text)
{
    char *end;
    const int64_t value = strtoll(text, &end, 10);

    if (end == text || *end || value < 0)
        errx(2, "not a whole number: %s", text);
    return value;
}

/* The patterns end with NULL. With none, every routine is selected. */
static inline bool is_selected(char *const *patterns, const char *name)
{
    for (char *const *pattern = patterns; *pattern; pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return !*patterns;
}

static inline void print_how_to_repeat(int64_t seed, int argc, char **argv)
{
    printf("seed %" PRId64 "; to repeat one case, add --first CASE --cases 1 to:\n", seed);
    for (int i = 0; i < argc; i++)
        printf("'%s'%c", argv[i], i + 1 < argc ? ' ' : '\n');
}

#endif
