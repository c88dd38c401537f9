/*
 * Between images and their columns: a matrix with a row for each position of a convolution's
 * kernel, and a column for each of its taps in each channel.
 *
 * A group takes WGS * WPT elements of the output from one channel, which has `spans` such groups.
 */
#include "kernels/geometry.h"
#include "kernels/prelude.cl"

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
    const uint plane = (uint)get_group_id(0) / spans, span = (uint)get_group_id(0) % spans;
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

/* Fills in `count` of this item's rows, which all come from one line of positions. */
INLINE void unfold_line(const struct geometry *g, struct channel c, long row, int y, int x,
                        int count)
{
    global datum *to = c.columns + row;

    for (int tap_y = 0; tap_y < g->y.taps; tap_y++) {
        const int line = pixel_under(g->y, y, tap_y);
        const uint width = (uint)line < g->y.pixels ? g->x.pixels : 0;
        global const datum *from = c.pixels + (long)line * g->x.pixels;

        for (int tap_x = 0; tap_x < g->x.taps; tap_x += TAPS_AT_ONCE) {
            const int taps = min(g->x.taps - tap_x, TAPS_AT_ONCE);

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
    const struct channel c = own_channel(&g, spans, pixels, &image, columns, &matrix);
    int left = WPT;

    for (long row = c.first; left > 0 && row < matrix.rows;) {
        const int y = row / g.x.positions, x = row - (long)y * g.x.positions;
        const int count = WPT == 1 ? 1 : min(left, (g.x.positions - x + WGS - 1) / WGS);

        unfold_line(&g, c, row, y, x, count);
        row += count * WGS;
        left -= count;
    }
}

INLINE int quotient(int a, int b)
{
    return b == 1 ? a : a / b;
}

/*
 * The taps and positions that meet on one pixel of an axis: shift = i * coarse + j * fine. Only
 * those i are tried that can reach it, or a long kernel would cost every pixel its whole length.
 */
struct walk {
    int shift, coarse, fine, first, last;
    long i_step, j_step; /* within the columns */
};

INLINE struct walk walk_over(struct axis a, int pixel, long tap_step, long position_step)
{
    const bool by_tap = a.dilation >= a.stride;
    const int reach = by_tap ? (a.positions - 1) * a.stride : (a.taps - 1) * a.dilation;
    struct walk w;

    w.shift = pixel + a.pad;
    w.coarse = max(a.dilation, a.stride);
    w.fine = min(a.dilation, a.stride);
    w.first = w.shift > reach ? quotient(w.shift - reach - 1, w.coarse) + 1 : 0;
    w.last = min(quotient(w.shift, w.coarse), (by_tap ? a.taps : a.positions) - 1);
    w.i_step = by_tap ? tap_step : position_step;
    w.j_step = by_tap ? position_step : tap_step;
    return w;
}

/* The j that goes with i, or -1. */
INLINE int partner(struct walk w, int i)
{
    const int rest = w.shift - i * w.coarse, j = quotient(rest, w.fine);

    return j * w.fine == rest ? j : -1;
}

/* Each pixel gathers its own terms, which needs no atomics and adds them in a fixed order. */
kernel GROUP_SIZE(WGS, 1) void col2im(struct geometry g, uint spans, global datum *pixels,
                                      struct shape image, global datum *columns,
                                      struct shape matrix)
{
    const struct channel c = own_channel(&g, spans, pixels, &image, columns, &matrix);

    for (long i = c.first; i < min(c.first + SPAN, image.rows); i += WGS) {
        const int line = i / g.x.pixels, pixel = i - (long)line * g.x.pixels;
        const struct walk y = walk_over(g.y, line, g.x.taps * c.tap_step, g.x.positions);
        const struct walk x = walk_over(g.x, pixel, c.tap_step, 1);
        scalar sum = FETCH(c.pixels + i);

        for (int y_i = y.first; y_i <= y.last; y_i++) {
            const int y_j = partner(y, y_i);

            for (int x_i = x.first; y_j >= 0 && x_i <= x.last; x_i++) {
                const int x_j = partner(x, x_i);

                if (x_j >= 0)
                    sum += FETCH(c.columns + y_i * y.i_step + y_j * y.j_step + x_i * x.i_step +
                                 x_j * x.j_step);
            }
        }
        STORE(c.pixels + i, sum);
    }
}
