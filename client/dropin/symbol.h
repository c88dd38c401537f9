/* The BLAS symbols that we serve, and the ways in which libraries spell them. */
#ifndef CLIENT_DROPIN_SYMBOL_H
#define CLIENT_DROPIN_SYMBOL_H

#include "client/dropin/frame.h"
#include "protocol/routine.h"

enum { SYMBOL_SIZE = 48 };

/*
 * A call's m n k, or m n in level 2, or 0 in level 1. UINT64_MAX if only the full checks can tell
 * that it is valid. `wide` says that integers have 64 bits.
 */
typedef uint64_t size_function(const struct frame *frame, bool wide);

struct symbol {
    const char *stem; /* such as "dgemm" or "cblas_zdotc_sub" */
    enum op op;
    enum precision precision;
    bool cblas;
    bool grouped; /* gemm_batch, most of whose arguments are arrays */
    size_function *size;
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

uint64_t size_of_level_1(const struct frame *frame, bool wide);
uint64_t size_unknown(const struct frame *frame, bool wide);

#endif
