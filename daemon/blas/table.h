/* The daemon's own copy of a batch's lists, in the form that kernels read. */
#ifndef DAEMON_BLAS_TABLE_H
#define DAEMON_BLAS_TABLE_H

#include "protocol/call.h"

struct table {
    _Atomic int holders;
    int64_t bytes;  /* of the rows */
    int64_t filled; /* items */
    struct offset_summary summaries[P_A - P_A_OFFSETS];
    int64_t rows[];
};

int64_t table_bytes(const struct call *call);

/* Which of a row's offsets is the operand's. */
int table_column(enum operand operand);

/* An empty one, with one holder; NULL if out of memory. */
struct table *table_new(const struct call *call);

/* For any thread. Accepts NULL. */
void table_release(struct table *table);

/* Adds up to `count` more items. It reads each value once, so the lists may change meanwhile. */
void table_fill(struct table *table, const struct call *call, int64_t count);

#endif
