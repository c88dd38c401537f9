/* For kernels whose work-groups have WGS items, and which take elements one at a time at any
 * strides. */
#ifndef KERNELS_VIEWS_CL
#define KERNELS_VIEWS_CL

#ifndef VW
#define VW 1
#endif
#include "kernels/common/strip.cl"

#define ITEM LOCAL_ID(0, WGS)
#define SYNC_LOCAL() SYNC(WGS, CLK_LOCAL_MEM_FENCE)
#define SYNC_GLOBAL() SYNC(WGS, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* The two arguments that make a view, and an element of it. */
#define VIEW(type, name) global type *name##_data, struct shape name
#define ELEMENT(name, i, j) name##_data[name.offset + (i)*name.row_step + (j)*name.col_step]

/* An item's way down the columns of a matrix, of which each group takes `span` elements. */
struct cursor {
    long i, j, remaining;
};

INLINE struct cursor first_element(const struct shape *s, long span)
{
    const long first = (long)GROUP_ID(0) * span + ITEM;
    const struct cursor c = { first % s->rows, first / s->rows,
                              min(span - ITEM, s->rows * s->cols - first) };

    return c;
}

INLINE struct cursor next_element(const struct shape *s, struct cursor c)
{
    c.remaining -= WGS;
    c.i += WGS;
    if (c.i >= s->rows) {
        c.j += c.i / s->rows;
        c.i %= s->rows;
    }
    return c;
}

#define FOR_EACH_ELEMENT(c, name, span)                                                            \
    for (struct cursor c = first_element(&name, span); c.remaining > 0; c = next_element(&name, c))

#endif
