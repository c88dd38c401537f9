#include "client/bench/report.h"

#include <math.h>
#include <string.h>

#include "client/ctl/command.h"
#include "protocol/util/text.h"
#include "protocol/util/util.h"

enum shown { ALWAYS, WITH_FIRST_CALL, WITH_STATISTICS };

static const struct column {
    const char *key, *title;
    double scale;
    enum shown shown;
} columns[] = {
    { "setup", "setup ms", 1e3, WITH_FIRST_CALL },
    { "first_call", "first ms", 1e3, WITH_FIRST_CALL },
    { "median", "warm ms", 1e3, ALWAYS },
    { "min", "min ms", 1e3, WITH_STATISTICS },
    { "max", "max ms", 1e3, WITH_STATISTICS },
    { "mean", "mean ms", 1e3, WITH_STATISTICS },
    { "stddev", "stddev ms", 1e3, WITH_STATISTICS },
    { "gflops", "GFLOP/s", 1, ALWAYS },
    { "gbytes", "GB/s", 1, ALWAYS },
    { "speedup", "speed-up", 1, ALWAYS },
};

static const enum param sizes[] = { P_M,          P_N,      P_K,     P_NRHS,
                                    P_CHANNELS,   P_HEIGHT, P_WIDTH, P_KERNEL_COUNT,
                                    P_BATCH_COUNT };

/* JSON has no infinity and no NaN. */
static void set_real(json_t *row, const char *key, double value)
{
    json_object_set_new(row, key, isfinite(value) ? json_real(value) : json_null());
}

double row_figure(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool row_is_correct(const json_t *row)
{
    return json_is_true(json_object_get(row, "correct"));
}

static void add_arguments(json_t *row, const struct call *call)
{
    const struct routine *r = &routines[call->op];

    for (const enum param *p = r->params; *p; p++) {
        const char *name = param_name(*p);
        char imaginary[16];

        if (param_is(*p, KIND_CHOICE)) {
            json_object_set_new(row, name, json_string(choice_name(*p, call_integer(call, *p))));
        } else if (param_is(*p, KINDS_INTEGER)) {
            json_object_set_new(row, name, json_integer(call_integer(call, *p)));
        } else if (param_is(*p, KIND_SCALAR)) {
            set_real(row, name, call_scalar(call, *p).re);
            snprintf(imaginary, sizeof imaginary, "%s_im", name);
            if (routine_scalar_is_complex(r, call->precision, *p))
                set_real(row, imaginary, call_scalar(call, *p).im);
        }
    }
}

static void add_statistics(json_t *row, double runs[], int64_t count)
{
    double mean = 0, variance = 0;

    for (int64_t i = 0; i < count; i++)
        mean += runs[i] / (double)count;
    for (int64_t i = 0; i < count; i++)
        variance += (runs[i] - mean) * (runs[i] - mean) / (double)max64(count - 1, 1);
    set_real(row, "median", median(runs, count));
    set_real(row, "min", runs[0]);
    set_real(row, "max", runs[count - 1]);
    set_real(row, "mean", mean);
    set_real(row, "stddev", sqrt(variance));
}

json_t *report_row(struct timing *t, const struct bench_options *options, double error,
                   const json_t *ours)
{
    const struct call *call = &t->problem->call;
    const bool correct = error <= ERROR_LIMIT;
    char name[ROUTINE_NAME_SIZE];
    double seconds;
    json_t *row;

    routine_name(call->op, call->precision, name);
    row = json_pack("{ss ss ss}", "routine", name, "library", t->library->name, "memory",
                    memory_names[t->memory]);
    add_arguments(row, call);
    set_real(row, "setup", t->setup);
    set_real(row, "first_call", t->first_call);
    add_statistics(row, t->runs, options->runs);
    seconds = row_figure(row, "median");
    set_real(row, "gflops", 1e-9 * call_flops(call) / seconds);
    set_real(row, "gbytes", 1e-9 * call_traffic(call) / seconds);
    set_real(row, "speedup",
             correct && row_is_correct(ours) ? seconds / row_figure(ours, "median") : NAN);
    set_real(row, "error", error);
    json_object_set_new(row, "correct", json_boolean(correct));
    return row;
}

static bool is_shown(const struct column *column, const struct bench_options *options)
{
    return column->shown == ALWAYS ||
           (column->shown == WITH_FIRST_CALL ? options->first_call : options->full_statistics);
}

void report_print_heading(const json_t *report, const struct bench_options *options)
{
    char routine[ROUTINE_NAME_SIZE];
    const json_t *about;
    const char *name;

    if (options->format != FORMAT_TABLE)
        return;
    routine_name(options->call.op, options->call.precision, routine);
    print_line(stdout, "%s on %s, from %s memory", routine, text_in(report, "device"),
               memory_names[options->memory]);
    json_object_foreach(json_object_get(report, "libraries"), name, about)
        print_line(stdout, "  %-8s %s", name, json_string_value(about));
    putchar('\n');
    for (size_t i = 0; i < COUNT(sizes); i++)
        if (routine_position(&routines[options->call.op], sizes[i]))
            printf("%8s ", param_name(sizes[i]));
    printf(" %-8s", "library");
    for (size_t i = 0; i < COUNT(columns); i++)
        if (is_shown(&columns[i], options))
            printf(" %9s", columns[i].title);
    puts("  result");
}

/* Three significant digits at least, and no exponent. */
static void print_figure(double value)
{
    if (isnan(value))
        printf(" %9s", "");
    else
        printf(" %9.*f", value > 0 ? (int)clamp64(2 - (int64_t)floor(log10(value)), 0, 7) : 0,
               value);
}

void report_print_row(const json_t *row, const struct bench_options *options)
{
    if (options->format != FORMAT_TABLE)
        return;
    for (size_t i = 0; i < COUNT(sizes); i++)
        if (json_object_get(row, param_name(sizes[i])))
            printf("%*lld ", (int)max64(8, (int64_t)strlen(param_name(sizes[i]))),
                   int_in(row, param_name(sizes[i])));
    printf(" %-8s", text_in(row, "library"));
    for (size_t i = 0; i < COUNT(columns); i++)
        if (is_shown(&columns[i], options))
            print_figure(columns[i].scale * row_figure(row, columns[i].key));
    puts(row_is_correct(row) ? "  correct" : "  WRONG");
    fflush(stdout);
}

/* Every row has the same members, and their texts are our own words, which need no quotes. */
static void print_csv_line(json_t *row, bool heading)
{
    const char *key, *separator = "";
    const json_t *value;

    json_object_foreach(row, key, value) {
        fputs(separator, stdout);
        separator = ",";
        if (heading || json_is_string(value))
            fputs(heading ? key : json_string_value(value), stdout);
        else if (!json_is_null(value))
            json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    }
    putchar('\n');
}

void report_print_end(const json_t *report, const struct bench_options *options)
{
    json_t *row;
    size_t i;

    if (options->format == FORMAT_JSON)
        print_json(report);
    if (options->format == FORMAT_CSV)
        json_array_foreach(json_object_get(report, "results"), i, row) {
            if (i == 0)
                print_csv_line(row, true);
            print_csv_line(row, false);
        }
}
