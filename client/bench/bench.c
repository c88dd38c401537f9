/* The libraries take turns at the same problem, so that each ratio comes from one run. */
#include "client/bench/plot.h"
#include "client/bench/report.h"
#include "client/ctl/command.h"
#include "client/ctl/launch.h"
#include "client/ctl/reload.h"
#include "protocol/wire/json.h"
#include "protocol/wire/reload.h"

const struct library *const libraries[LIBRARY_COUNT] = {
    &blasd_library,  &cublas_library,  &cusolver_library,
    &nvblas_library, &clblast_library, &host_library,
};

struct bench {
    const struct bench_options *options;
    bool open[LIBRARY_COUNT];
    double opening[LIBRARY_COUNT]; /* seconds */
    int open_count;
    json_t *report;
    bool wrong;
};

/* Each library's timing of one problem, and its results. Ours is the first. */
struct comparison {
    struct timing timings[LIBRARY_COUNT];
    struct outcome outcomes[LIBRARY_COUNT];
    int count;
};

/* A peer that nobody asked for may be absent, or unable to make a call. */
static bool is_required(const struct bench *b, int library)
{
    return library == 0 || b->options->peers_named;
}

static blasd_status open_library(const struct library *library, struct setting *setting,
                                 char about[ABOUT_SIZE], struct error *err)
{
    const bool lapack = is_lapack(setting->options->call.op);

    if (!(library->offers & (lapack ? OFFERS_LAPACK : OFFERS_BLAS)))
        return FAIL(err, BLASD_UNSUPPORTED, "it has no %s routines", lapack ? "LAPACK" : "BLAS");
    return library->open(setting, about, err);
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
        if (open_library(libraries[i], &setting, about, err)) {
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

static blasd_status begin_timings(const struct bench *b, const struct problem *problem,
                                  struct comparison *c, struct error *err)
{
    for (int i = 0; i < LIBRARY_COUNT; i++) {
        struct timing *t = &c->timings[c->count];

        if (!b->open[i])
            continue;
        if (timing_begin(t, libraries[i], problem, b->options->memory, err) == BLASD_OK) {
            t->setup += b->opening[i];
            c->count++;
        } else if (is_required(b, i)) {
            return error_prefix(err, "%s", libraries[i]->name);
        } else {
            complain("%s is left out: %s", libraries[i]->name, err->text);
        }
    }
    return BLASD_OK;
}

static blasd_status time_all(const struct bench_options *o, struct comparison *c, struct error *err)
{
    for (int64_t run = 0; run < o->runs; run++)
        for (int i = 0; i < c->count; i++) {
            struct timing *t = &c->timings[run % 2 ? c->count - 1 - i : i];

            if (timing_run(t, o->queue, &t->runs[run], err))
                return error_prefix(err, "%s", t->library->name);
        }
    for (int i = 0; i < c->count; i++)
        if (timing_outcome(&c->timings[i], &c->outcomes[i], err))
            return error_prefix(err, "%s", c->timings[i].library->name);
    return BLASD_OK;
}

static void check_and_report(struct bench *b, const struct problem *problem, struct comparison *c)
{
    const json_t *ours = NULL;
    char call[128];

    call_describe(&problem->call, call, sizeof call);
    check_outcomes(problem, c->outcomes, c->count);
    for (int i = 0; i < c->count; i++) {
        const double error = c->outcomes[i].error;
        json_t *row = report_row(&c->timings[i], b->options, error, ours);

        if (i == 0)
            ours = row;
        json_array_append_new(json_object_get(b->report, "results"), row);
        report_print_row(row, b->options);
        if (error > ERROR_LIMIT) {
            const char *fault = c->outcomes[i].fault;

            complain("%s: the result from %s is wrong, by %.3g epsilons%s%s", call,
                     c->timings[i].library->name, error, fault ? ": " : "", fault ? fault : "");
            b->wrong = true;
        }
    }
}

static blasd_status measure(struct bench *b, const struct call *call, struct error *err)
{
    struct problem problem;
    struct comparison comparison = { .count = 0 };
    blasd_status status;

    if (problem_create(&problem, call, b->options->offsets, 1 + b->open_count, err))
        return err->status;
    status = begin_timings(b, &problem, &comparison, err);
    if (!status)
        status = time_all(b->options, &comparison, err);
    if (!status)
        check_and_report(b, &problem, &comparison);
    for (int i = 0; i < comparison.count; i++)
        timing_end(&comparison.timings[i]);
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
    /* Compiling in the background would disturb the timings. */
    if ((options.private_daemon || has_params) &&
        private_daemon_start(&daemon, (char *[]){ "--no-precompile", NULL }, &err))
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
    .summary = "time a routine beside cuBLAS, cuSOLVER, CLBlast and the host",
    .help = bench_help,
    .run = bench,
};
