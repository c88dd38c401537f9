/* The daemon's own copy of a batch's lists, in the form that kernels read. */
#ifndef DAEMON_PLAN_BATCH_TABLE_H
#define DAEMON_PLAN_BATCH_TABLE_H

#include "protocol/routines/call.h"

/* As in the kernels' struct listing. Only a routine's first operands can have lists of offsets. */
enum { MAX_LISTED_OPERANDS = 3 };

/* A row for each item: an offset for each of those operands, then alpha and beta. */
struct batch_table {
    _Atomic int holders;
    int64_t bytes;  /* of the rows */
    int64_t filled; /* items */
    struct offset_summary summaries[MAX_LISTED_OPERANDS];
    int64_t rows[];
};

int64_t batch_table_bytes(const struct call *call);

/* An empty one, with one holder; NULL if out of memory. */
struct batch_table *batch_table_new(const struct call *call);

/* For any thread. Accepts NULL. */
void batch_table_release(struct batch_table *table);

/* Adds up to `count` more items. It reads each value once, so the lists may change meanwhile. */
void batch_table_fill(struct batch_table *table, const struct call *call, int64_t count);

/* Gives the call the summaries of the offsets in a full table, for call_check to judge. */
void batch_table_summarise(const struct batch_table *table, struct call *call);

#endif
