#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "client/ctl/command.h"
#include "client/ctl/control.h"
#include "client/ctl/progress.h"
#include "client/ctl/reload.h"
#include "protocol/json.h"
#include "protocol/text.h"
#include "protocol/tune.h"
#include "protocol/util.h"

enum { POLL_MICROSECONDS = 200 * 1000, OPTION_NUMBER = 256 };

struct order {
    json_t *request, *models;
    const char *output;
    bool json;
};

struct findings {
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

static void apply(struct order *order, int option)
{
    json_t *request = order->request;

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
        json_array_append_new(order->models, json_string_nocheck(optarg));
    else if (option == 'o')
        order->output = optarg;
    else
        order->json = true;
}

static void read_order(int argc, char **argv, struct order *order)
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
            json_array_append_new(json_object_get(order->request, "routines"), json_text(optarg));
        else
            apply(order, takes_files ? 'M' : option);
    }
    expect_no_arguments(argc, argv);
    if (tune_settings_read(order->request, &settings, &err))
        usage_error("%s", err.text);
    if (settings.no_model && json_array_size(order->models))
        usage_error("--no-model excludes --model");
}

static void take_news(const struct order *order, json_t *news, struct progress *progress,
                      struct findings *findings)
{
    const json_t *outcome;
    size_t i;

    json_array_foreach(json_object_get(news, "outcomes"), i, outcome) {
        progress_clear(progress);
        if (!order->json)
            print_outcome(outcome);
        fflush(stdout);
    }
    json_array_extend(findings->outcomes, json_object_get(news, "outcomes"));
    json_array_extend(findings->results, json_object_get(news, "results"));
}

/* The first interrupt ends the search. The second ends blasctl, and with it the tune. */
static blasd_status follow(struct link *link, const struct order *order, struct findings *findings,
                           struct error *err)
{
    const struct sigaction once = { .sa_handler = note_interrupt,
                                    .sa_flags = SA_RESETHAND | SA_RESTART };
    struct progress progress = { 0 };
    bool winding_up = false, over = false;

    sigaction(SIGINT, &once, NULL);
    signal(SIGPIPE, SIG_IGN); /* Ctrl-C also ends whatever reads our output, such as tee */
    while (!over) {
        json_t *request, *news;

        usleep(POLL_MICROSECONDS);
        if (interrupted && !winding_up) {
            progress_clear(&progress);
            fputs("keeping the best so far, after its final; interrupt again to drop it\n", stderr);
            winding_up = true;
        }
        request = json_pack("{s:b}", "wind_up", winding_up);
        news = control_ask(link, "tune_news", request, err);
        json_decref(request);
        if (!news)
            break;
        take_news(order, news, &progress, findings);
        over = json_is_true(json_object_get(news, "over"));
        if (!over)
            progress_show(&progress, news);
        json_decref(news);
    }
    progress_clear(&progress);
    signal(SIGINT, SIG_DFL);
    return over ? BLASD_OK : err->status;
}

static blasd_status run_tune(const struct order *order, struct findings *findings,
                             struct error *err)
{
    blasd_status status;
    struct link link;

    if (control_open(&link, err))
        return err->status;
    status = control_send_files(&link, "describe", order->models, err);
    if (!status && !(findings->device = control_ask(&link, "tune", order->request, err)))
        status = err->status;
    if (!status) {
        print_line(stderr, "tuning device %lld, %s, for about %.0f s",
                   int_in(findings->device, "index"), text_in(findings->device, "name"),
                   number_in(findings->device, "budget"));
        if (*text_in(findings->device, "warning"))
            complain("warning: %s", text_in(findings->device, "warning"));
        status = follow(&link, order, findings, err);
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
static int write_output(const char *path, const struct findings *findings)
{
    FILE *out = fopen(path, "we");
    const json_t *outcome;
    json_t *sets;
    size_t i;

    if (!out)
        return complain("writing %s: %s", path, strerror(errno));
    sets = json_array();
    json_array_foreach(findings->outcomes, i, outcome)
        json_array_extend(sets, json_object_get(outcome, "sets"));
    fputs("{\n  \"blasd\": 1", out);
    print_list(out, "sets", sets);
    print_list(out, "results", findings->results);
    fputs("\n}\n", out);
    json_decref(sets);
    if (ferror(out) | fclose(out))
        return complain("writing %s: %s", path, strerror(errno));
    return EXIT_SUCCESS;
}

/* Finds out before the tune what would otherwise cost its results, and leaves the file as it is. */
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

/* Winners that could not be installed for good have cost too much time to be lost. */
static void rescue(const struct findings *findings)
{
    char path[] = P_tmpdir "/blasd-tune.XXXXXX.json";
    const int fd = mkstemps(path, strlen(".json"));

    if (fd >= 0 && close(fd) == 0 && write_output(path, findings) == EXIT_SUCCESS)
        complain("the results are kept; `blasctl reload %s` installs them", path);
}

/* A file for each cell, so that a later tune replaces just the ones that it improves on. */
static int install(const struct findings *findings, bool quiet)
{
    struct change change = { .op = "reload", .documents = json_object(), .quiet = quiet };
    int status = EXIT_SUCCESS;
    const json_t *outcome;
    size_t i;

    json_array_foreach(findings->outcomes, i, outcome) {
        char name[PATH_MAX];

        snprintf(name, sizeof name, "tune of %s %s %s on %s", text_in(outcome, "kernel"),
                 text_in(outcome, "precision"), text_in(outcome, "size"),
                 text_in(findings->device, "name"));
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
        rescue(findings);
    json_decref(change.documents);
    return status;
}

/* The first that a target tries is the values in force. */
static void advise_on_budget(const struct findings *findings)
{
    const json_t *outcome;
    size_t i, untried = 0;

    json_array_foreach(findings->outcomes, i, outcome)
        untried += strcmp(text_in(outcome, "verdict"), "unreached") == 0 ||
                   (int_in(outcome, "tried") <= 1 &&
                    int_in(outcome, "valid") - int_in(outcome, "dropped") > 1);
    if (untried > 0 && !interrupted)
        complain("the time ran out with no candidate tried for %zu of %zu targets; raise --budget "
                 "above %g",
                 untried, json_array_size(findings->outcomes),
                 number_in(findings->device, "budget"));
}

static int carry_out(const struct order *order, struct findings *findings)
{
    struct error err;
    int status = EXIT_SUCCESS;

    if (order->output && !can_write(order->output))
        return complain("writing %s: %s", order->output, strerror(errno));
    if (run_tune(order, findings, &err))
        status = complain("%s", err.text);
    else
        advise_on_budget(findings);
    /* What was found before a failure still counts. */
    if (status && json_array_size(findings->outcomes) == 0)
        return status;
    if (order->json)
        print_json(findings->outcomes);
    return status |
           (order->output ? write_output(order->output, findings) : install(findings, order->json));
}

static int tune(int argc, char **argv)
{
    struct order order = {
        .request = json_pack("{s:[], s:[]}", "routines", "precisions"),
        .models = json_array(),
    };
    struct findings findings = { .outcomes = json_array(), .results = json_array() };
    int status;

    read_order(argc, argv, &order);
    status = carry_out(&order, &findings);
    json_decref(order.request);
    json_decref(order.models);
    json_decref(findings.device);
    json_decref(findings.outcomes);
    json_decref(findings.results);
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
