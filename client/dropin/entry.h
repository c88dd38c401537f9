/* What is known about each exported symbol. */
#ifndef CLIENT_DROPIN_ENTRY_H
#define CLIENT_DROPIN_ENTRY_H

#include <stdatomic.h>

#include "protocol/precision.h"

typedef void host_function(void);

/* What the host has shown of its speed in one precision. */
struct pace {
    double rate;     /* the most work a second that it may be capable of; 0 if unknown */
    int64_t sampled; /* the order of the largest product by which it was sampled */
};

/* The symbols that are named and called in one way. One host library serves them. */
struct family {
    bool cblas, wide; /* the convention, and whether integers have 64 bits */
    const char *prefix, *suffix;
    struct pace pace[PREC_COUNT];
};

struct entry {
    _Atomic uint64_t limit;      /* smaller calls jump straight to the host */
    host_function *_Atomic host; /* NULL if the host lacks the routine */
    host_function *_Atomic gemm; /* the host's, in the same precision */
    _Atomic bool resolved;       /* the two functions have been looked for */
    const char *name;
    struct family *family;
    struct lesson *lessons;
};

/* `size` is the number of points in the call's iteration space. */
static inline bool entry_passes(struct entry *entry, uint64_t size)
{
    return __builtin_expect(size < atomic_load_explicit(&entry->limit, memory_order_acquire), 1);
}

#endif
