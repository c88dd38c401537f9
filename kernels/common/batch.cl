/*
 * Finds the operands and scalars of one item of a batch. An item's offsets come either from a fixed
 * stride or from a table that lists them. An ordinary call is treated as item 0, with no table.
 */
#ifndef KERNELS_BATCH_CL
#define KERNELS_BATCH_CL

#include "kernels/common/prelude.cl"

/* One item's row in the table. daemon/plan/batch_table.c writes it. */
struct listing {
    long offsets[3];
    real alpha[1 + IS_COMPLEX], beta[1 + IS_COMPLEX];
};

#define TABLE global const struct listing *table

/*
 * Moves `s` to the given item. `s` must be a private copy, not the kernel's own argument: on PoCL,
 * all the work-items of a work-group share that argument.
 */
INLINE void select_item(struct shape *s, TABLE, uint item)
{
    s->offset += s->item_list ? table[item].offsets[s->item_list - 1] : item * s->item_step;
}

INLINE scalar listed_scalar(global const real *parts)
{
#if IS_COMPLEX
    return (scalar)(parts[0], parts[1]);
#else
    return parts[0];
#endif
}

/* If the output's offsets come from the table, replaces alpha and beta with the item's own. */
INLINE void select_scalars(const struct shape *output, TABLE, uint item, scalar *alpha,
                           scalar *beta)
{
    if (output->item_list) {
        *alpha = listed_scalar(table[item].alpha);
        *beta = listed_scalar(table[item].beta);
    }
}

/* Whether the item's own alpha is 0, so that its inputs must have no effect. */
INLINE bool item_skips_inputs(const struct shape *output, TABLE, uint item)
{
    return output->item_list && equals_real(listed_scalar(table[item].alpha), 0);
}

#endif
