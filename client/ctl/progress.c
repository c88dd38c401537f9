#include "client/ctl/progress.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "client/ctl/command.h"
#include "protocol/util/text.h"
#include "protocol/util/util.h"
#include "protocol/wire/reload.h"

enum { BAR_CELLS = 16, USUAL_COLUMNS = 80, LINE_SIZE = 256 };

static const double PLAIN_LINE_SECONDS = 5;

static void draw_bar(double done, const char *text)
{
    const int filled = (int)(done * BAR_CELLS);
    struct winsize window = { 0 };
    char line[BAR_CELLS + LINE_SIZE + 4];

    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    snprintf(line, sizeof line, "[%.*s%*s] %s", filled, "################", BAR_CELLS - filled, "",
             text);
    fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1, line);
}

void progress_show(struct progress *progress, const json_t *news)
{
    const json_t *standing = json_object_get(news, "standing");
    const double left = number_in(news, "left");
    char best[48] = "none yet", text[LINE_SIZE];

    if (json_object_size(standing) == 0)
        return;
    if (json_object_get(standing, "best"))
        snprintf(best, sizeof best, "%.1f %s", number_in(standing, "best"),
                 text_in(standing, "unit"));
    snprintf(text, sizeof text, "%.0f s left, best %s, %lld tried: %s %s %s%s", left, best,
             int_in(standing, "tried"), text_in(standing, "kernel"), text_in(standing, "precision"),
             text_in(standing, "size"),
             strcmp(text_in(standing, "stage"), "final") ? "" : ", final");
    if (isatty(STDERR_FILENO)) {
        draw_bar(1 - left / number_in(news, "budget"), text);
        progress->drawn = true;
    } else if (progress->shown == 0 || now() > progress->shown + PLAIN_LINE_SECONDS) {
        print_line(stderr, "%s", text);
        progress->shown = now();
    }
}

void progress_clear(struct progress *progress)
{
    if (progress->drawn)
        fputs("\r\033[K", stderr);
    progress->drawn = false;
}

static void print_values(const json_t *set)
{
    char room[VALUE_TEXT_SIZE];
    const char *name;
    json_t *value;

    printf("  %s:", text_in(set, "kernel"));
    json_object_foreach(json_object_get(set, "values"), name, value)
        printf(" %s=%s", name, value_text(value, room));
    putchar('\n');
}

static void print_verdict(const json_t *outcome)
{
    const double before = number_in(outcome, "before"), after = number_in(outcome, "after");
    const char *unit = text_in(outcome, "unit");
    const json_t *sets = json_object_get(outcome, "sets");

    if (strcmp(text_in(outcome, "verdict"), "improved") == 0) {
        if (before > 0)
            printf("%.1f → %.1f %s\n", before, after, unit);
        else
            printf("%.1f %s, where the values in force fail\n", after, unit);
        print_values(json_array_get(sets, json_array_size(sets) - 1));
    } else if (after > 0) {
        printf("the values in force stay, at %.1f %s against %.1f\n", before, unit, after);
    } else {
        puts("the values in force stay, as no other passed in the time");
    }
}

void print_outcome(const json_t *outcome)
{
    printf("%s %s %s (%s): ", text_in(outcome, "kernel"), text_in(outcome, "precision"),
           text_in(outcome, "size"), text_in(outcome, "problem"));
    if (strcmp(text_in(outcome, "verdict"), "unreached") == 0) {
        puts("not reached");
        return;
    }
    print_verdict(outcome);
    printf("  %lld tried, %lld failed; the model dropped %lld of %lld\n", int_in(outcome, "tried"),
           int_in(outcome, "failed"), int_in(outcome, "dropped"), int_in(outcome, "valid"));
    if (int_in(outcome, "repeats"))
        printf("  clients caused %lld repeated timings, and disturbed %lld results even so\n",
               int_in(outcome, "repeats"), int_in(outcome, "disturbed"));
}
