/*
 * Between images and their columns: a matrix with a row for each position of a convolution's
 * kernel, and a column for each of its taps in each channel.
 *
 * A group takes WGS * WPT elements of the output from one channel, which has `spans` such groups.
 * For im2col, the grid's second dimension divides the taps among groups.
 */
#include "kernels/blas/geometry.h"
#include "kernels/common/prelude.cl"

#define SPAN (WGS * WPT)

/* A GPU loads a line of the usual kernel before it stores any, so that the loads overlap. */
#define TAPS_AT_ONCE (IS_CPU ? 1 : 3)

struct channel {
    global datum *pixels, *columns; /* its first pixel, and the column of its first tap */
    long tap_step;
    long first; /* this item's first element of the output; the others follow WGS apart */
};

INLINE struct channel own_channel(const struct geometry *g, uint spans, global datum *pixels,
                                  const struct shape *image, global datum *columns,
                                  const struct shape *matrix)
{
    const uint plane = (uint)GROUP_ID(0) / spans, span = (uint)GROUP_ID(0) % spans;
    const long item = plane / g->channels, channel = plane % g->channels;
    const long taps = (long)g->y.taps * g->x.taps;
    struct channel c;

    c.pixels = pixels + image->offset + item * image->item_step + channel * image->col_step;
    c.columns = columns + matrix->offset + item * matrix->item_step +
                (channel * taps + (g->flipped ? taps - 1 : 0)) * matrix->col_step;
    c.tap_step = g->flipped ? -matrix->col_step : matrix->col_step;
    c.first = (long)span * SPAN + get_local_id(0);
    return c;
}

INLINE int pixel_under(struct axis a, int position, int tap)
{
    return position * a.stride + tap * a.dilation - a.pad;
}

/* The taps that this group takes: those from `first` to just before `end`, along each axis. */
struct tap_block {
    int first_y, end_y, first_x, end_x;
};

INLINE struct tap_block own_taps(const struct geometry *g)
{
    struct tap_block b = { 0, 0, 0, 0 };

    /* The usual kernel is one block, and is spared the divisions. */
    if (GROUP_ID(1) > 0) {
        const uint across = (g->x.taps - 1) / g->x.group_taps + 1;

        b.first_y = (uint)GROUP_ID(1) / across * g->y.group_taps;
        b.first_x = (uint)GROUP_ID(1) % across * g->x.group_taps;
    }
    b.end_y = min(b.first_y + g->y.group_taps, g->y.taps);
    b.end_x = min(b.first_x + g->x.group_taps, g->x.taps);
    return b;
}

/* Fills in `count` of this item's rows, which all come from one line of positions. */
INLINE void unfold_line(const struct geometry *g, struct channel c, struct tap_block block,
                        long row, int y, int x, int count)
{
    global datum *to = c.columns + row;

    for (int tap_y = block.first_y; tap_y < block.end_y; tap_y++) {
        const int line = pixel_under(g->y, y, tap_y);
        const uint width = (uint)line < g->y.pixels ? g->x.pixels : 0;
        global const datum *from = c.pixels + (long)line * g->x.pixels;

        for (int tap_x = block.first_x; tap_x < block.end_x; tap_x += TAPS_AT_ONCE) {
            const int taps = min(block.end_x - tap_x, TAPS_AT_ONCE);

            for (int n = 0; n < count; n++) {
                REGISTERS scalar values[TAPS_AT_ONCE];

#pragma unroll
                for (int t = 0; t < TAPS_AT_ONCE; t++) {
                    const int pixel = pixel_under(g->x, x + n * WGS, tap_x + min(t, taps - 1));

                    values[t] = (uint)pixel < width ? FETCH(from + pixel) : from_real(0);
                }
#pragma unroll
                for (int t = 0; t < TAPS_AT_ONCE; t++) {
                    if (t < taps)
                        STORE(to + t * c.tap_step + n * WGS, values[t]);
                }
            }
            to += taps * c.tap_step;
        }
    }
}

kernel GROUP_SIZE(WGS, 1) void im2col(struct geometry g, uint spans, global datum *pixels,
                                      struct shape image, global datum *columns,
                                      struct shape matrix)
{
    struct channel c = own_channel(&g, spans, pixels, &image, columns, &matrix);
    const struct tap_block block = own_taps(&g);
    int left = WPT;

    /* A block is whole lines of taps or a part of one, so its columns are adjacent. */
    c.columns += ((long)block.first_y * g.x.taps + block.first_x) * c.tap_step;
    for (long row = c.first; left > 0 && row < matrix.rows;) {
        const int y = row / g.x.positions, x = row - (long)y * g.x.positions;
        const int count = WPT == 1 ? 1 : min(left, (g.x.positions - x + WGS - 1) / WGS);

        unfold_line(&g, c, block, row, y, x, count);
        row += count * WGS;
        left -= count;
    }
}

INLINE int quotient(int a, int b)
{
    return b == 1 ? a : a / b;
}

/* The elements of the columns that belong to one pixel, along one axis. They are evenly spaced. */
struct terms {
    int count;
    long first, step;
};

/*
 * Finds the taps t and positions p with p * stride + t * dilation = pixel + pad. Such taps are
 * tap_period apart, and the inverse gives one of them, so no tap is tried in vain.
 */
INLINE struct terms terms_of(struct axis a, int pixel, long tap_step, long position_step)
{
    const int sum = pixel + a.pad, reach = (a.positions - 1) * a.stride;
    const int reduced = quotient(sum, a.divisor);
    const int last = min(quotient(sum, a.dilation), a.taps - 1);
    int tap = sum > reach ? quotient(sum - reach - 1, a.dilation) + 1 : 0;
    struct terms t;

    if (a.tap_period > 1) {
        const int residue =
            a.inverse == 1 ? reduced % a.tap_period : (long)reduced * a.inverse % a.tap_period;
        const int gap = (residue - tap) % a.tap_period;

        tap += gap < 0 ? gap + a.tap_period : gap;
    }
    t.count =
        reduced * a.divisor == sum && tap <= last ? quotient(last - tap, a.tap_period) + 1 : 0;
    t.first =
        t.count ? tap * tap_step + quotient(sum - tap * a.dilation, a.stride) * position_step : 0;
    t.step = t.count > 1 ? a.tap_period * tap_step - a.position_period * position_step : 0;
    return t;
}

/* Each pixel gathers its own terms, which needs no atomics and adds them in a fixed order. */
kernel GROUP_SIZE(WGS, 1) void col2im(struct geometry g, uint spans, global datum *pixels,
                                      struct shape image, global datum *columns,
                                      struct shape matrix)
{
    const struct channel c = own_channel(&g, spans, pixels, &image, columns, &matrix);

    for (long i = c.first; i < min(c.first + SPAN, image.rows); i += WGS) {
        const int line = i / g.x.pixels, pixel = i - (long)line * g.x.pixels;
        const struct terms y = terms_of(g.y, line, g.x.taps * c.tap_step, g.x.positions);
        const struct terms x = terms_of(g.x, pixel, c.tap_step, 1);
        scalar sum = FETCH(c.pixels + i);

        for (int down = 0; down < y.count && x.count > 0; down++) {
            for (int across = 0; across < x.count; across++)
                sum += FETCH(c.columns + y.first + down * y.step + x.first + across * x.step);
        }
        STORE(c.pixels + i, sum);
    }
}
