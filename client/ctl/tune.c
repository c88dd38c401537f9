/*
 * `blasctl tune`: asks the daemon to tune, polls for its progress, and installs or saves the best
 * parameters. A "target" is one kernel in one precision and size class.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "client/ctl/progress.h"
#include "client/ctl/reload.h"
#include "protocol/util/text.h"
#include "protocol/util/util.h"
#include "protocol/wire/json.h"
#include "protocol/wire/tune.h"

enum { POLL_MICROSECONDS = 200 * 1000, OPTION_NUMBER = 256 };

struct tune_options {
    json_t *request, *models;
    const char *output;
    bool json;
};

struct tune_results {
    json_t *device, *outcomes, *results;
};

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

static void add_words(json_t *list, char *words)
{
    while (words)
        json_array_append_new(list, json_text(strsep(&words, ",")));
}

static void apply(struct tune_options *options, int option)
{
    json_t *request = options->request;

    if (option >= OPTION_NUMBER)
        json_object_set_new(request, tune_numbers[option - OPTION_NUMBER].name,
                            number_or_text(optarg));
    else if (option == 'm' || option == 'n' || option == 'k')
        json_object_set_new(request, (char[]){ (char)option, '\0' }, number_or_text(optarg));
    else if (option == 'p')
        add_words(json_object_get(request, "precisions"), optarg);
    else if (option == 's')
        json_object_set_new(request, "strategy", json_text(optarg));
    else if (option == 'O' || option == 'N')
        json_object_set_new(request, option == 'O' ? "observed" : "no-model", json_true());
    else if (option == 'M')
        json_array_append_new(options->models, json_string_nocheck(optarg));
    else if (option == 'o')
        options->output = optarg;
    else
        options->json = true;
}

static void read_options(int argc, char **argv, struct tune_options *options)
{
    static const struct option others[] = {
        { "json", no_argument, NULL, 'j' },           { "model", required_argument, NULL, 'M' },
        { "no-model", no_argument, NULL, 'N' },       { "observed", no_argument, NULL, 'O' },
        { "output", required_argument, NULL, 'o' },   { "precision", required_argument, NULL, 'p' },
        { "strategy", required_argument, NULL, 's' }, { 0 },
    };
    struct option known[TUNE_NUMBER_COUNT + COUNT(others)];
    struct tune_settings settings;
    bool takes_files = false;
    struct error err;
    int option;

    for (int i = 0; i < TUNE_NUMBER_COUNT; i++)
        known[i] =
            (struct option){ tune_numbers[i].name, required_argument, NULL, OPTION_NUMBER + i };
    memcpy(known + TUNE_NUMBER_COUNT, others, sizeof others);
    while ((option = next_argument(argc, argv, "m:n:k:", known)) != -1) {
        if (option != PLAIN_ARGUMENT)
            takes_files = option == 'M';
        if (option == PLAIN_ARGUMENT && !takes_files)
            json_array_append_new(json_object_get(options->request, "routines"), json_text(optarg));
        else
            apply(options, takes_files ? 'M' : option);
    }
    expect_no_arguments(argc, argv);
    if (tune_settings_read(options->request, &settings, &err))
        usage_error("%s", err.text);
    if (settings.no_model && json_array_size(options->models))
        usage_error("--no-model excludes --model");
}

static void collect_outcomes(const struct tune_options *options, json_t *news,
                             struct progress *progress, struct tune_results *found)
{
    const json_t *outcome;
    size_t i;

    json_array_foreach(json_object_get(news, "outcomes"), i, outcome) {
        progress_clear(progress);
        if (!options->json)
            print_outcome(outcome);
        fflush(stdout);
    }
    json_array_extend(found->outcomes, json_object_get(news, "outcomes"));
    json_array_extend(found->results, json_object_get(news, "results"));
}

/* The first interrupt ends the search. The second ends blasctl, and with it the tune. */
static blasd_status poll_until_done(struct link *link, const struct tune_options *options,
                                    struct tune_results *found, struct error *err)
{
    const struct sigaction once = { .sa_handler = note_interrupt,
                                    .sa_flags = SA_RESETHAND | SA_RESTART };
    struct progress progress = { 0 };
    bool finishing = false, over = false;

    sigaction(SIGINT, &once, NULL);
    signal(SIGPIPE, SIG_IGN); /* Ctrl-C also ends whatever reads our output, such as tee */
    while (!over) {
        json_t *request, *news;

        usleep(POLL_MICROSECONDS);
        if (interrupted && !finishing) {
            progress_clear(&progress);
            fputs("keeping the best so far, after its final; interrupt again to drop it\n", stderr);
            finishing = true;
        }
        request = json_pack("{s:b}", "wind_up", finishing);
        news = control_ask(link, "tune_news", request, err);
        json_decref(request);
        if (!news)
            break;
        collect_outcomes(options, news, &progress, found);
        over = json_is_true(json_object_get(news, "over"));
        if (!over)
            progress_show(&progress, news);
        json_decref(news);
    }
    progress_clear(&progress);
    signal(SIGINT, SIG_DFL);
    return over ? BLASD_OK : err->status;
}

static blasd_status run_tune(const struct tune_options *options, struct tune_results *found,
                             struct error *err)
{
    blasd_status status;
    struct link link;

    if (control_open(&link, err))
        return err->status;
    status = control_send_files(&link, "describe", options->models, err);
    if (!status && !(found->device = control_ask(&link, "tune", options->request, err)))
        status = err->status;
    if (!status) {
        print_line(stderr, "tuning device %lld, %s, for about %.0f s",
                   int_in(found->device, "index"), text_in(found->device, "name"),
                   number_in(found->device, "budget"));
        if (*text_in(found->device, "warning"))
            complain("warning: %s", text_in(found->device, "warning"));
        status = poll_until_done(&link, options, found, err);
    }
    link_close(&link);
    return status;
}

static void print_list(FILE *out, const char *key, const json_t *list)
{
    const json_t *item;
    size_t i;

    fprintf(out, ",\n  \"%s\": [", key);
    json_array_foreach(list, i, item) {
        fputs(i ? ",\n    " : "\n    ", out);
        json_dumpf(item, out, JSON_REAL_PRECISION(6));
    }
    fputs("\n  ]", out);
}

/* A parameter file, with an entry to a line. */
static int write_output(const char *path, const struct tune_results *found)
{
    FILE *out = fopen(path, "we");
    const json_t *outcome;
    json_t *sets;
    size_t i;

    if (!out)
        return complain("writing %s: %s", path, strerror(errno));
    sets = json_array();
    json_array_foreach(found->outcomes, i, outcome)
        json_array_extend(sets, json_object_get(outcome, "sets"));
    fputs("{\n  \"blasd\": 1", out);
    print_list(out, "sets", sets);
    print_list(out, "results", found->results);
    fputs("\n}\n", out);
    json_decref(sets);
    if (ferror(out) | fclose(out))
        return complain("writing %s: %s", path, strerror(errno));
    return EXIT_SUCCESS;
}

/* Checked before tuning, so that a bad path does not lose the results. Leaves the file as it is. */
static bool can_write(const char *path)
{
    const bool existed = access(path, F_OK) == 0;
    FILE *file = fopen(path, "ae");

    if (!file)
        return false;
    fclose(file);
    if (!existed)
        unlink(path);
    return true;
}

/* Keeps results that could not be installed permanently, as they took a long time to find. */
static void save_to_temporary_file(const struct tune_results *found)
{
    char path[] = P_tmpdir "/blasd-tune.XXXXXX.json";
    const int fd = mkstemps(path, strlen(".json"));

    if (fd >= 0 && close(fd) == 0 && write_output(path, found) == EXIT_SUCCESS)
        complain("the results are kept; `blasctl reload %s` installs them", path);
}

/*
 * Installs one parameter file for each target, so that a later tune replaces only those that it
 * improves on.
 */
static int install(const struct tune_results *found, bool quiet)
{
    struct change change = { .op = "reload", .documents = json_object(), .quiet = quiet };
    int status = EXIT_SUCCESS;
    const json_t *outcome;
    size_t i;

    json_array_foreach(found->outcomes, i, outcome) {
        char name[PATH_MAX];

        snprintf(name, sizeof name, "tune of %s %s %s on %s", text_in(outcome, "kernel"),
                 text_in(outcome, "precision"), text_in(outcome, "size"),
                 text_in(found->device, "name"));
        if (strcmp(text_in(outcome, "verdict"), "improved") == 0)
            json_object_set_new(
                change.documents, name,
                json_pack("{s:i, s:O}", "blasd", 1, "sets", json_object_get(outcome, "sets")));
    }
    if (json_object_size(change.documents))
        status = change_parameters(&change);
    else if (!quiet)
        puts("nothing to install");
    if (status || change.unsaved)
        save_to_temporary_file(found);
    json_decref(change.documents);
    return status;
}

/*
 * A target's first trial is of the values in force, so one trial means that no candidate was tried.
 */
static void advise_on_budget(const struct tune_results *found)
{
    const json_t *outcome;
    size_t i, untried = 0;

    json_array_foreach(found->outcomes, i, outcome)
        untried += strcmp(text_in(outcome, "verdict"), "unreached") == 0 ||
                   (int_in(outcome, "tried") <= 1 &&
                    int_in(outcome, "valid") - int_in(outcome, "dropped") > 1);
    if (untried > 0 && !interrupted)
        complain("the time ran out with no candidate tried for %zu of %zu targets; raise --budget "
                 "above %g",
                 untried, json_array_size(found->outcomes), number_in(found->device, "budget"));
}

static int tune_and_install(const struct tune_options *options, struct tune_results *found)
{
    struct error err;
    int status = EXIT_SUCCESS;

    if (options->output && !can_write(options->output))
        return complain("writing %s: %s", options->output, strerror(errno));
    if (run_tune(options, found, &err))
        status = complain("%s", err.text);
    else
        advise_on_budget(found);
    /* What was found before a failure still counts. */
    if (status && json_array_size(found->outcomes) == 0)
        return status;
    if (options->json)
        print_json(found->outcomes);
    return status |
           (options->output ? write_output(options->output, found) : install(found, options->json));
}

static int tune(int argc, char **argv)
{
    struct tune_options options = {
        .request = json_pack("{s:[], s:[]}", "routines", "precisions"),
        .models = json_array(),
    };
    struct tune_results found = { .outcomes = json_array(), .results = json_array() };
    int status;

    read_options(argc, argv, &options);
    status = tune_and_install(&options, &found);
    json_decref(options.request);
    json_decref(options.models);
    json_decref(found.device);
    json_decref(found.outcomes);
    json_decref(found.results);
    return status;
}

const struct command tune_command = {
    .name = "tune",
    .summary = "search for faster kernel parameters, and put them in force",
    .help =
        "usage: blasctl tune [ROUTINE...] [OPTION...]\n"
        "Tunes the kernels of the routines, such as gemm or dtrsm, or else all kernels. A "
        "kernel's\n"
        "own name, such as gemm_tiled, also serves. A winner is put in force if it beats the\n"
        "present values in a rerun. Clients go on being served. Ctrl-C keeps the best so far.\n"
        "\n"
        "What to tune:\n"
        "  --precision LIST        such as s,d; default: all\n"
        "  -m N, -n N, -k N        one shape; default: a small, a medium and a large one\n"
        "  --observed              the shapes on which clients have spent their time\n"
        "  --device INDEX          default: the preferred one\n"
        "\n"
        "The search:\n"
        "  --budget SECONDS        default: 5 for each kernel, precision and size; 20 for GEMM\n"
        "  --strategy NAME         annealing (the default), pso, random or full\n"
        "  --max-temperature T     for annealing\n"
        "  --swarm-size N          for pso, as are the next three\n"
        "  --global-influence P    the chance that a value follows the swarm's best\n"
        "  --local-influence P     the chance that it follows the particle's own best\n"
        "  --random-influence P    the chance that it takes any\n"
        "  --fraction F            for random: the share of the candidates to try\n"
        "  --seed N                default: 1\n"
        "  --model FILE...         a description of the GPU, to drop and order candidates by\n"
        "  --no-model              drop and order none\n"
        "  --max-l2-norm X         the relative error that a candidate may have\n"
        "  --jobs N                candidates compiled at once; default: one for each CPU\n"
        "\n"
        "The result:\n"
        "  --output FILE           write the best values and all results, and install nothing\n"
        "  --json                  print the outcomes as JSON\n",
    .run = tune,
};
