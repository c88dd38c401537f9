#include "client/staging/array.h"

#include <string.h>

#include "client/staging/bulk_copy.h"
#include "client/staging/element_copy.h"
#include "protocol/util/util.h"

bool array_join_items(struct array *array)
{
    struct footprint *f = &array->shape;
    const int64_t span = footprint_extent(f) / f->element;
    const int64_t owned = saturated_product(f->rows * f->cols, f->items);

    if (!f->items || span > owned || (f->access != ACCESS_READ && f->offsets))
        return false;
    *f = (struct footprint){ f->access, f->element,    .rows = span,
                             .cols = 1, .pitch = span, .last = span };
    return true;
}

bool array_is_rectangle(const struct array *array)
{
    return array->shape.first_step == 0 && array->shape.last_step == 0 && !array->shape.items;
}

bool is_same_matrix(const struct array *a, const struct array *b)
{
    const struct footprint *f = &a->shape, *g = &b->shape;

    return a->base == b->base && a->precision == b->precision && f->rows == g->rows &&
           f->cols == g->cols && f->pitch == g->pitch && f->first == g->first &&
           f->first_step == g->first_step && f->last == g->last && f->last_step == g->last_step;
}

bool arrays_overlap(const struct array *a, const struct array *b)
{
    return (uintptr_t)a->base < (uintptr_t)b->base + (uintptr_t)footprint_extent(&b->shape) &&
           (uintptr_t)b->base < (uintptr_t)a->base + (uintptr_t)footprint_extent(&a->shape);
}

static void copy_run(const struct array *array, char *to, const char *from, int64_t bytes)
{
    if (array->bulky)
        bulk_copy(to, from, (size_t)bytes);
    else
        memcpy(to, from, (size_t)bytes);
}

/* Copies `count` runs of `bytes` each. */
static void copy_runs(const struct array *array, char *to, int64_t to_step, const char *from,
                      int64_t from_step, int64_t bytes, int64_t count)
{
    if (to_step == from_step)
        copy_run(array, to, from, bytes * count);
    else if (!copy_elements(to, to_step, from, from_step, bytes, count))
        for (int64_t i = 0; i < count; i++)
            copy_run(array, to + i * to_step, from + i * from_step, bytes);
}

/* Copies a block from the array to `packed` if `gather` is set, and otherwise the other way. */
static void exchange(const struct array *array, struct block block, char *packed, bool gather)
{
    const struct footprint *f = &array->shape;
    const int64_t run = block.rows * f->element;
    const int64_t step = block.cols > 1 ? f->pitch * f->element : run;
    char *first = array->base + block_offset(array, block, f->pitch);

    if (array_is_rectangle(array)) {
        if (gather)
            copy_runs(array, packed, run, first, step, run, block.cols);
        else
            copy_runs(array, first, step, packed, run, run, block.cols);
        return;
    }
    for (int64_t j = 0; j < block.cols; j++) {
        int64_t begin, end;

        footprint_owned(f, block.col + j, &begin, &end);
        begin = max64(begin - block.row, 0) * f->element;
        end = min64(end - block.row, block.rows) * f->element;
        if (begin < end) {
            char *own = first + j * step + begin, *in_packed = packed + j * run + begin;

            copy_run(array, gather ? in_packed : own, gather ? own : in_packed, end - begin);
        }
    }
}

/* Likewise for a batch, one item at a time. */
static void exchange_items(const struct array *array, struct block block, char *packed, bool gather)
{
    const struct footprint *f = &array->shape;
    struct array item = *array;

    item.shape.items = 0;
    for (int64_t done = 0; done < block.cols;) {
        const int64_t run = block.col + done, col = run % f->cols;
        const struct block part = { block.row, col, block.rows,
                                    min64(f->cols - col, block.cols - done) };

        item.base = array->base + footprint_item(f, run / f->cols) * f->element;
        exchange(&item, part, packed + done * block.rows * f->element, gather);
        done += part.cols;
    }
}

void array_gather(const struct array *array, struct block block, char *packed)
{
    (array->shape.items ? exchange_items : exchange)(array, block, packed, true);
}

void array_scatter(const struct array *array, struct block block, const char *packed)
{
    (array->shape.items ? exchange_items : exchange)(array, block, (char *)packed, false);
}

/*
 * Inf and NaN have an exponent of all ones. Adding 1 to that exponent, and to no other, carries
 * into the sign bit.
 */
static bool run_is_finite(const char *run, int64_t bytes, bool doubles)
{
    typedef uint64_t lanes __attribute__((vector_size(16)));
    const uint64_t exponents = doubles ? 0x7ff0000000000000 : 0x7f8000007f800000;
    const uint64_t ones = doubles ? 0x0010000000000000 : 0x0080000000800000;
    lanes sums = { 0 }, bits = { 0 };
    int64_t done = 0;

#pragma GCC unroll 8
    for (; done + (int64_t)sizeof bits <= bytes; done += sizeof bits) {
        memcpy(&bits, run + done, sizeof bits);
        sums |= (bits & exponents) + ones;
    }
    memcpy(&bits, run + done, (size_t)(bytes - done));
    sums |= (bits & exponents) + ones;
    return ((sums[0] | sums[1]) & (exponents + ones)) == 0;
}

bool array_is_finite(const struct array *array, struct block block, const char *packed)
{
    const struct footprint *f = &array->shape;
    const bool doubles = precision_is_double(array->precision);

    if (packed && f->first_step == 0 && f->last_step == 0)
        return run_is_finite(packed, block_bytes(array, block), doubles);
    for (int64_t j = 0; j < block.cols; j++) {
        const int64_t col = (block.col + j) % f->cols, item = (block.col + j) / f->cols;
        int64_t begin, end;

        footprint_owned(f, col, &begin, &end);
        begin = max64(begin, block.row);
        end = min64(end, block.row + block.rows);
        if (begin >= end)
            continue;
        const int64_t first = packed ? j * block.rows + begin - block.row
                                     : footprint_item(f, item) + col * f->pitch + begin;

        if (!run_is_finite((packed ? packed : array->base) + first * f->element,
                           (end - begin) * f->element, doubles))
            return false;
    }
    return true;
}
