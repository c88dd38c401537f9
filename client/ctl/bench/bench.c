/* The libraries take turns at the same problem, so that each ratio comes from one run. */
#include "client/ctl/bench/plot.h"
#include "client/ctl/bench/report.h"
#include "client/ctl/command.h"
#include "client/ctl/launch.h"
#include "client/ctl/reload.h"
#include "protocol/json.h"
#include "protocol/reload.h"

const struct library *const libraries[LIBRARY_COUNT] = {
    &blasd_library, &cublas_library, &nvblas_library, &clblast_library, &host_library,
};

struct bench {
    const struct bench_options *options;
    bool open[LIBRARY_COUNT];
    double opening[LIBRARY_COUNT]; /* seconds */
    int open_count;
    json_t *report;
    bool wrong;
};

/* The contestants of one problem; ours is the first. */
struct field {
    struct contestant contestants[LIBRARY_COUNT];
    struct outcome outcomes[LIBRARY_COUNT];
    int count;
};

/* A peer that nobody asked for may be absent, or unable to make a call. */
static bool is_required(const struct bench *b, int library)
{
    return library == 0 || b->options->peers_named;
}

static blasd_status open_libraries(struct bench *b, struct error *err)
{
    const struct bench_options *o = b->options;
    struct setting setting = { .options = o };
    json_t *abouts = json_object();

    b->report = json_pack("{sn so s[]}", "device", "libraries", abouts, "results");
    for (int i = 0; i < LIBRARY_COUNT; i++) {
        const double start = now();
        char about[ABOUT_SIZE];

        if (i > 0 && o->peers_named && !(o->peers >> i & 1))
            continue;
        if (libraries[i]->open(&setting, about, err)) {
            if (is_required(b, i) || err->status == BLASD_INVALID_ARGUMENT)
                return error_prefix(err, "%s", libraries[i]->name);
            continue;
        }
        b->opening[i] = now() - start;
        b->open[i] = true;
        b->open_count++;
        json_object_set_new(abouts, libraries[i]->name, json_text(about));
    }
    json_object_set_new(b->report, "device", json_text(setting.device));
    return BLASD_OK;
}

static blasd_status enter(const struct bench *b, const struct problem *problem, struct field *f,
                          struct error *err)
{
    for (int i = 0; i < LIBRARY_COUNT; i++) {
        struct contestant *c = &f->contestants[f->count];

        if (!b->open[i])
            continue;
        if (contestant_enter(c, libraries[i], problem, b->options->memory, err) == BLASD_OK) {
            c->setup += b->opening[i];
            f->count++;
        } else if (is_required(b, i)) {
            return error_prefix(err, "%s", libraries[i]->name);
        } else {
            complain("%s is left out: %s", libraries[i]->name, err->text);
        }
    }
    return BLASD_OK;
}

static blasd_status compete(const struct bench_options *o, struct field *f, struct error *err)
{
    for (int64_t run = 0; run < o->runs; run++)
        for (int i = 0; i < f->count; i++) {
            struct contestant *c = &f->contestants[run % 2 ? f->count - 1 - i : i];

            if (contestant_take_turn(c, o->queue, &c->runs[run], err))
                return error_prefix(err, "%s", c->library->name);
        }
    for (int i = 0; i < f->count; i++)
        if (contestant_outcome(&f->contestants[i], &f->outcomes[i], err))
            return error_prefix(err, "%s", f->contestants[i].library->name);
    return BLASD_OK;
}

static void judge(struct bench *b, const struct problem *problem, struct field *f)
{
    const json_t *ours = NULL;
    char call[128];

    call_describe(&problem->call, call, sizeof call);
    check_outcomes(problem, f->outcomes, f->count);
    for (int i = 0; i < f->count; i++) {
        const double error = f->outcomes[i].error;
        json_t *row = report_row(&f->contestants[i], b->options, error, ours);

        if (i == 0)
            ours = row;
        json_array_append_new(json_object_get(b->report, "results"), row);
        report_print_row(row, b->options);
        if (error > ERROR_LIMIT) {
            complain("%s: the result from %s is wrong, by %.3g epsilons", call,
                     f->contestants[i].library->name, error);
            b->wrong = true;
        }
    }
}

static blasd_status measure(struct bench *b, const struct call *call, struct error *err)
{
    struct problem problem;
    struct field field = { .count = 0 };
    blasd_status status;

    if (problem_create(&problem, call, b->options->offsets, 1 + b->open_count, err))
        return err->status;
    status = enter(b, &problem, &field, err);
    if (!status)
        status = compete(b->options, &field, err);
    if (!status)
        judge(b, &problem, &field);
    for (int i = 0; i < field.count; i++)
        contestant_leave(&field.contestants[i]);
    problem_destroy(&problem);
    return status;
}

static blasd_status sweep(struct bench *b, struct error *err)
{
    blasd_status status = BLASD_OK;

    if (open_libraries(b, err))
        return err->status;
    report_print_heading(b->report, b->options);
    for (int64_t step = 0; step < b->options->steps && !status; step++) {
        const struct call call = bench_options_call(b->options, step);

        status = measure(b, &call, err);
    }
    report_print_end(b->report, b->options);
    return status || !b->options->plot ? status : plot_write(b->report, b->options, err);
}

static int run_sweep(const struct bench_options *options)
{
    struct bench b = { .options = options };
    struct error err;
    const blasd_status status = sweep(&b, &err);

    for (int i = 0; i < LIBRARY_COUNT; i++)
        if (b.open[i] && libraries[i]->close)
            libraries[i]->close();
    json_decref(b.report);
    if (status)
        return complain("%s", err.text);
    return b.wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int bench(int argc, char **argv)
{
    struct private_daemon daemon = { 0 };
    struct bench_options options;
    int status = EXIT_SUCCESS;
    bool has_params;
    struct error err;

    bench_options_read(argc, argv, &options);
    has_params = json_array_size(options.params) > 0;
    /* A daemon that read the files for itself would skip a bad one, and be timed without it. */
    unsetenv(OVERRIDE_VARIABLE);
    if ((options.private_daemon || has_params) && private_daemon_start(&daemon, NULL, &err))
        status = complain("%s", err.text);
    if (!status && has_params)
        status = change_parameters(
            &(struct change){ .op = "reload", .paths = options.params, .aside = true });
    if (!status)
        status = run_sweep(&options);
    private_daemon_stop(&daemon);
    json_decref(options.params);
    return status;
}

const struct command bench_command = {
    .name = "bench",
    .summary = "time a routine beside cuBLAS, CLBlast and the host BLAS",
    .help = bench_help,
    .run = bench,
};
