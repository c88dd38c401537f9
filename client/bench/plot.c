#include "client/bench/plot.h"

#include <math.h>
#include <string.h>

#include "client/bench/library.h"
#include "client/bench/report.h"
#include "client/ctl/command.h"

/* The picture, and the edges of the chart in it. */
enum { WIDTH = 720, HEIGHT = 420, LEFT = 70, RIGHT = 600, TOP = 60, BOTTOM = 370 };

/* Told apart with any colour vision. */
static const char *const colours[LIBRARY_COUNT] = { "#d55e00", "#009e73", "#0072b2",
                                                    "#56b4e9", "#cc79a7", "#555555" };

/* From 0 to `ticks` times `step`. */
struct axis {
    double step;
    int ticks;
};

struct chart {
    FILE *file;
    const json_t *rows;
    const char *key; /* of the figure that is drawn */
    struct axis x, y;
};

static struct axis axis_for(const json_t *rows, const char *key)
{
    double largest = 1e-9, step;
    const json_t *row;
    size_t i;

    json_array_foreach(rows, i, row)
        if (row_is_correct(row))
            largest = fmax(largest, row_figure(row, key));
    step = pow(10, floor(log10(largest)));
    step /= largest < 1.5 * step ? 5 : largest < 4 * step ? 2 : 1;
    return (struct axis){ step, (int)ceil(largest / step) };
}

static double x_of(const struct chart *c, double value)
{
    return LEFT + (RIGHT - LEFT) * value / (c->x.step * c->x.ticks);
}

static double y_of(const struct chart *c, double value)
{
    return BOTTOM - (BOTTOM - TOP) * value / (c->y.step * c->y.ticks);
}

static void put_escaped(FILE *file, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&", *text))
            fprintf(file, "&#%d;", *text);
        else
            putc((unsigned char)*text < ' ' ? ' ' : *text, file);
}

static void draw_axes(const struct chart *c, const char *unit)
{
    for (int i = 0; i <= c->y.ticks; i++) {
        const double y = y_of(c, i * c->y.step);

        fprintf(c->file, "<path d='M%d %.1fH%d' stroke='#ddd'/>\n", LEFT, y, RIGHT);
        fprintf(c->file, "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n", LEFT - 8, y + 4,
                i * c->y.step);
    }
    for (int i = 0; i <= c->x.ticks; i++)
        fprintf(c->file, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                x_of(c, i * c->x.step), BOTTOM + 20, i * c->x.step);
    fprintf(c->file, "<text x='%d' y='%d' text-anchor='end'>%s</text>\n", LEFT - 8, TOP - 16, unit);
    fprintf(c->file, "<text x='%d' y='%d'>n</text>\n", (LEFT + RIGHT) / 2, BOTTOM + 40);
}

/* Returns whether the library has any point. */
static bool draw_curve(const struct chart *c, int library)
{
    double last_x = 0, last_y = 0;
    const json_t *row;
    bool any = false;
    size_t i;

    json_array_foreach(c->rows, i, row) {
        const double x = x_of(c, row_figure(row, "n")), y = y_of(c, row_figure(row, c->key));

        if (strcmp(text_in(row, "library"), libraries[library]->name) != 0 || !row_is_correct(row))
            continue;
        fprintf(c->file, "<circle cx='%.1f' cy='%.1f' r='3.5' fill='%s'/>\n", x, y,
                colours[library]);
        if (any)
            fprintf(c->file, "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s' stroke-width='2'/>\n",
                    last_x, last_y, x, y, colours[library]);
        last_x = x;
        last_y = y;
        any = true;
    }
    return any;
}

blasd_status plot_write(const json_t *report, const struct bench_options *options,
                        struct error *err)
{
    const bool arithmetic = routine_is_compute_bound(&routines[options->call.op]);
    const json_t *rows = json_object_get(report, "results");
    const char *key = arithmetic ? "gflops" : "gbytes";
    const struct chart c = { fopen(options->plot, "we"), rows, key, axis_for(rows, "n"),
                             axis_for(rows, key) };
    bool failed;

    if (!c.file)
        return error_from_errno(err, "writing %s", options->plot);
    fprintf(c.file,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' "
            "font-size='13'>\n<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text x='%d' y='24' font-size='15'>%s from %s memory on ",
            WIDTH, HEIGHT, LEFT, text_in(json_array_get(rows, 0), "routine"),
            memory_names[options->memory]);
    put_escaped(c.file, text_in(report, "device"));
    fputs("</text>\n", c.file);
    draw_axes(&c, arithmetic ? "GFLOP/s" : "GB/s");
    for (int i = 0, listed = 0; i < LIBRARY_COUNT; i++)
        if (draw_curve(&c, i))
            fprintf(c.file, "<text x='%d' y='%d' fill='%s' font-weight='bold'>%s</text>\n",
                    RIGHT + 24, TOP + 22 * ++listed, colours[i], libraries[i]->name);
    fputs("</svg>\n", c.file);
    failed = ferror(c.file);
    if (fclose(c.file) != 0 || failed)
        return error_from_errno(err, "writing %s", options->plot);
    return BLASD_OK;
}
