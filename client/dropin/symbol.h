/*
 * The BLAS and LAPACK symbols that we serve, and the ways in which libraries spell them. A "stem"
 * is a symbol's name in lower case, without a library's prefix and suffix.
 */
#ifndef CLIENT_DROPIN_SYMBOL_H
#define CLIENT_DROPIN_SYMBOL_H

#include "protocol/routines/routine.h"

enum { SYMBOL_SIZE = 48 };

struct symbol {
    const char *stem; /* such as "dgemm" or "cblas_zdotc_sub" */
    enum op op;
    enum precision precision;
    bool cblas;
    bool grouped;     /* gemm_batch, most of whose arguments are arrays */
    void *size_check; /* generated code that sends small calls to the host (binding.h), or NULL */
};

/* Generated from the routine table, and sorted by stem. */
extern const struct symbol symbols[];
extern const size_t symbol_count;

/* The prefix and suffix that a library adds to each stem. */
struct naming {
    const char *prefix, *suffix;
};

/*
 * Returns the symbol that the name spells, or NULL. Libraries give some routines several names,
 * such as DGEMM and dgemm beside dgemm_; *naming is set to that of the usual one.
 */
const struct symbol *symbol_parse(const char *name, struct naming *naming);

void symbol_spell(struct naming naming, const char *stem, char name[SYMBOL_SIZE]);

#endif
