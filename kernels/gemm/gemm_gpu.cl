/*
 * What the GPU cores share: the order in which work-groups take the tiles of C, and a cursor for
 * reading an operand. gemm_common.cl defines the operands, "depth" (the k dimension) and "slice".
 */
#ifndef KERNELS_GEMM_GPU_CL
#define KERNELS_GEMM_GPU_CL

#include "kernels/gemm/gemm_common.cl"

/*
 * Returns the first row and column of this work-group's tile. C is divided into bands of rows, and
 * work-groups cover one band after another, column by column. Those that run at the same time then
 * share most of their operands in the L2 cache. With little depth, writing C would push a band's
 * part of B out of the cache before the next band, so bands are then higher.
 */
INLINE long2 tile_origin(const struct shape *c, long depth, uint group, int tile_rows,
                         int tile_cols)
{
    const uint down = (uint)((c->rows + tile_rows - 1) / tile_rows);
    const uint across = (uint)((c->cols + tile_cols - 1) / tile_cols);
    const uint band = depth > 128 ? 16 : 128;
    uint top = 0, in_band = group;

    if (down > band) {
        top = group / (band * across) * band;
        in_band -= top * across;
    }

    const uint height = min(down - top, band);

    return (long2)((long)(top + in_band % height) * tile_rows,
                   (long)(in_band / height) * tile_cols);
}

/* The first of `rows` rows of a triangle, if such blocks are counted from the longest. */
INLINE long longest_first(const struct shape *x, uint number, int rows)
{
    const uint count = (uint)((x->rows + rows - 1) / rows);

    return (long)(x->above < x->below ? count - 1 - number : number) * rows;
}

/*
 * As tile_origin, but A or B may be a triangle with zeros stored around it. Both are then narrowed
 * to the depths at which the tile's rows of the triangle have elements, and the deepest tiles go
 * first.
 */
INLINE long2 enter_tile(struct shape *a, struct shape *b, const struct shape *c, uint group,
                        int tile_rows, int tile_cols)
{
    const uint down = (uint)((c->rows + tile_rows - 1) / tile_rows);
    const uint across = (uint)((c->cols + tile_cols - 1) / tile_cols);
    long2 origin;
    long first, end;

    if (shape_is_cut(a)) {
        origin = (long2)(longest_first(a, group / across, tile_rows),
                         (long)(group % across) * tile_cols);
        first = origin.x - a->below;
        end = origin.x + tile_rows + a->above;
    } else if (shape_is_cut(b)) {
        origin =
            (long2)((long)(group % down) * tile_rows, longest_first(b, group / down, tile_cols));
        first = origin.y - b->below;
        end = origin.y + tile_cols + b->above;
    } else {
        return tile_origin(c, a->cols, group, tile_rows, tile_cols);
    }
    first = clamp(first, 0L, a->cols);
    a->cols = b->cols = min(end, a->cols) - first;
    a->offset += first * a->col_step;
    b->offset += first * b->col_step;
    return origin;
}

/*
 * A "line" is a set of an operand's elements that are adjacent in memory. If the operand is stored
 * "by depth", that is contiguous along k, its lines are its rows; otherwise they are its columns. A
 * cursor points at an element, and counts how many elements of the line, and how many lines, remain
 * in the work-group's part of the operand.
 */
struct cursor {
    global const datum *at;
    long step;           /* between lines */
    int elements, lines; /* 0 or less once past the end */
};

/* A cursor over `rows` rows from `row` on, in this group's slice. */
INLINE struct cursor cursor_at(global const datum *data, const struct shape *s, bool by_depth,
                               long row, int rows, int slice_depth)
{
    const int depth = slice_length(s, slice_depth);
    struct cursor c;

    c.at = data + s->offset + row * s->row_step + slice_start(slice_depth) * s->col_step;
    c.step = by_depth ? s->row_step : s->col_step;
    c.elements = by_depth ? depth : rows;
    c.lines = by_depth ? rows : depth;
    return c;
}

INLINE void cursor_skip(struct cursor *c, int elements, int lines)
{
    c->at += elements + lines * c->step;
    c->elements -= elements;
    c->lines -= lines;
}

/* Advances the cursor by `depth` steps along k. */
INLINE void cursor_descend(struct cursor *c, bool by_depth, int depth)
{
    cursor_skip(c, by_depth ? depth : 0, by_depth ? 0 : depth);
}

#endif
