#include "daemon/plan/batch_table.h"

#include <stdlib.h>

#include "protocol/util/util.h"

static int64_t row_words(const struct call *call)
{
    const int64_t scalar = precision_size(precision_widened(call->precision));

    return MAX_LISTED_OPERANDS + 2 * scalar / (int64_t)sizeof(int64_t);
}

int64_t batch_table_bytes(const struct call *call)
{
    return call->batch_count * row_words(call) * (int64_t)sizeof(int64_t);
}

struct batch_table *batch_table_new(const struct call *call)
{
    const int64_t bytes = batch_table_bytes(call);
    struct batch_table *table = calloc(1, sizeof *table + (size_t)bytes);

    if (table) {
        table->holders = 1;
        table->bytes = bytes;
    }
    return table;
}

void batch_table_release(struct batch_table *table)
{
    if (table && --table->holders == 0)
        free(table);
}

void batch_table_fill(struct batch_table *table, const struct call *call, int64_t count)
{
    const enum precision precision = precision_widened(call->precision);
    const bool has_betas = routine_position(&routines[call->op], P_BETAS);
    const int64_t row = row_words(call), end = min64(table->filled + count, call->batch_count);

    for (int operand = 0; operand < MAX_LISTED_OPERANDS; operand++) {
        const struct footprint f = call_footprint(call, operand);

        for (int64_t i = table->filled; i < end && f.items; i++) {
            volatile int64_t *offset = &table->rows[i * row + operand];

            *offset = footprint_item(&f, i);
            summary_add(&table->summaries[operand], i, *offset);
        }
    }
    for (int64_t i = table->filled; i < end; i++) {
        int64_t *scalars = table->rows + i * row + MAX_LISTED_OPERANDS;

        scalar_store(precision, scalars, 0, call_item_scalar(call, P_ALPHAS, i));
        scalar_store(precision, scalars, 1,
                     has_betas ? call_item_scalar(call, P_BETAS, i) : (struct scalar){ 1, 0 });
    }
    table->filled = end;
}

void batch_table_summarise(const struct batch_table *table, struct call *call)
{
    for (int i = 0; i < MAX_LISTED_OPERANDS; i++)
        if (call_operand(call, i)->offsets)
            call_edit_list(call, call_operand(call, i)->offsets)->summary = table->summaries[i];
}
