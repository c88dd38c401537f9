#include "daemon/blas/table.h"

#include <stdlib.h>

#include "protocol/util.h"

/* As in struct listing, where alpha and beta follow. No routine has more operands with lists. */
enum { LISTS = 3 };

static int64_t row_words(const struct call *call)
{
    const int64_t scalar = precision_size(precision_widened(call->precision));

    return LISTS + 2 * scalar / (int64_t)sizeof(int64_t);
}

int64_t table_bytes(const struct call *call)
{
    return call->batch_count * row_words(call) * (int64_t)sizeof(int64_t);
}

int table_column(enum operand operand)
{
    return (int)operand % LISTS;
}

struct table *table_new(const struct call *call)
{
    const int64_t bytes = table_bytes(call);
    struct table *table = calloc(1, sizeof *table + (size_t)bytes);

    if (table) {
        table->holders = 1;
        table->bytes = bytes;
    }
    return table;
}

void table_release(struct table *table)
{
    if (table && --table->holders == 0)
        free(table);
}

void table_fill(struct table *table, const struct call *call, int64_t count)
{
    const enum precision precision = precision_widened(call->precision);
    const bool has_betas = routine_position(&routines[call->op], P_BETAS);
    const int64_t row = row_words(call), end = min64(table->filled + count, call->batch_count);

    for (enum operand operand = 0; operand < COUNT(table->summaries); operand++) {
        const struct footprint f = call_footprint(call, operand);

        for (int64_t i = table->filled; i < end && f.items; i++) {
            volatile int64_t *offset = &table->rows[i * row + table_column(operand)];

            *offset = footprint_item(&f, i);
            summary_add(&table->summaries[operand], i, *offset);
        }
    }
    for (int64_t i = table->filled; i < end; i++) {
        int64_t *scalars = table->rows + i * row + LISTS;

        scalar_store(precision, scalars, 0, call_item_scalar(call, P_ALPHAS, i));
        scalar_store(precision, scalars, 1,
                     has_betas ? call_item_scalar(call, P_BETAS, i) : (struct scalar){ 1, 0 });
    }
    table->filled = end;
}
