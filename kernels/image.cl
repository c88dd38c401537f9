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

/* The position at which the tap lies on the pixel, or -1. */
INLINE int position_over(struct axis a, int pixel, int tap)
{
    const int shift = pixel + a.pad - tap * a.dilation;
    const int position = a.stride == 1 ? shift : shift / a.stride;

    return shift >= 0 && position * a.stride == shift && position < a.positions ? position : -1;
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

/* Each pixel gathers its own terms, which needs no atomics and adds them in a fixed order. */
kernel GROUP_SIZE(WGS, 1) void col2im(struct geometry g, uint spans, global datum *pixels,
                                      struct shape image, global datum *columns,
                                      struct shape matrix)
{
    const struct channel c = own_channel(&g, spans, pixels, &image, columns, &matrix);

    for (long i = c.first; i < min(c.first + SPAN, image.rows); i += WGS) {
        const int line = i / g.x.pixels, pixel = i - (long)line * g.x.pixels;
        scalar sum = FETCH(c.pixels + i);

        for (int tap_y = 0; tap_y < g.y.taps; tap_y++) {
            const int y = position_over(g.y, line, tap_y);

            for (int tap_x = 0; y >= 0 && tap_x < g.x.taps; tap_x++) {
                const int x = position_over(g.x, pixel, tap_x);

                if (x >= 0)
                    sum += FETCH(c.columns + ((long)tap_y * g.x.taps + tap_x) * c.tap_step +
                                 (long)y * g.x.positions + x);
            }
        }
        STORE(c.pixels + i, sum);
    }
}
