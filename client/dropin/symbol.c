#include "client/dropin/symbol.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/util/util.h"

/* The OpenBLAS in pip's wheels puts this before its symbols. */
static const char WHEEL_PREFIX[] = "scipy_";

/*
 * The suffixes of symbols. The first match counts, so a suffix comes before any shorter one that it
 * ends with. A suffix does not prove how wide the library's integers are.
 */
static const struct suffix {
    const char *text, *usual_in_fortran;
} suffixes[] = {
    { "_64_", "_64_" }, { "_64", "_64_" }, { "64_", "64_" }, { "_", "_" }, { "", "_" },
};

/* Not tolower, whose answer depends on the locale. */
static char small_letter(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static int compare_stem(const void *stem, const void *symbol)
{
    return strcmp(stem, ((const struct symbol *)symbol)->stem);
}

/* This sees every name that a program imports, so most must fail at their first letter. */
const struct symbol *symbol_parse(const char *name, struct naming *naming)
{
    const struct suffix *suffix = suffixes;
    const char first = small_letter(*name);
    const struct symbol *symbol;
    char stem[SYMBOL_SIZE];
    size_t length = 0;
    bool wheel;

    if (first != 'c' && first != 'd' && first != 'i' && first != 's' && first != 'z')
        return NULL;
    wheel = strncmp(name, WHEEL_PREFIX, strlen(WHEEL_PREFIX)) == 0;
    for (const char *c = wheel ? name + strlen(WHEEL_PREFIX) : name; *c; c++) {
        if (length == sizeof stem - sizeof WHEEL_PREFIX)
            return NULL;
        stem[length++] = small_letter(*c);
    }
    stem[length] = '\0';
    while (strlen(suffix->text) > length ||
           strcmp(stem + length - strlen(suffix->text), suffix->text) != 0)
        suffix++;
    stem[length - strlen(suffix->text)] = '\0';
    symbol = bsearch(stem, symbols, symbol_count, sizeof *symbols, compare_stem);
    if (symbol)
        *naming = (struct naming){ wheel ? WHEEL_PREFIX : "",
                                   symbol->cblas ? suffix->text : suffix->usual_in_fortran };
    return symbol;
}

void symbol_spell(struct naming naming, const char *stem, char name[SYMBOL_SIZE])
{
    snprintf(name, SYMBOL_SIZE, "%s%s%s", naming.prefix, stem, naming.suffix);
}
