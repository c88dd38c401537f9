/* The BLAS symbols that we serve, and the ways in which libraries spell them. */
#ifndef CLIENT_DROPIN_SYMBOL_H
#define CLIENT_DROPIN_SYMBOL_H

#include "protocol/routine.h"

enum { SYMBOL_SIZE = 48 };

struct symbol {
    const char *stem; /* such as "dgemm" or "cblas_zdotc_sub" */
    enum op op;
    enum precision precision;
    bool cblas;
    bool grouped; /* gemm_batch, most of whose arguments are arrays */
    void *screen; /* a shortcut for levels 2 and 3, as binding.h describes; or NULL */
};

/* Generated from the routine table, and sorted by stem. */
extern const struct symbol symbols[];
extern const size_t symbol_count;

/* What a library puts round each stem. */
struct naming {
    const char *prefix, *suffix;
};

/*
 * NULL if the name is none of ours. Libraries give some routines several names, such as DGEMM and
 * dgemm beside dgemm_; *naming is that of the usual one.
 */
const struct symbol *symbol_parse(const char *name, struct naming *naming);

void symbol_spell(struct naming naming, const char *stem, char name[SYMBOL_SIZE]);

#endif
