/*
 * The best of many timings is partly luck. So the finalists and the values in force are timed
 * again, side by side, and a winner must then pass every check that a reload would make.
 */
#include <math.h>
#include <stdlib.h>

#include "daemon/params/set.h"
#include "daemon/tune/contest.h"
#include "protocol/json.h"

enum { ROUNDS = 5, ENTRANTS = 1 + MAX_FINALISTS };

/* A winner takes less than this share of the time of the values in force, in most rounds. */
static const double MARGIN = 0.99;

/* An entrant that takes this many times as long as the best is not timed again. */
static const double HOPELESS = 2;

struct entrant {
    struct assay assay;
    bool out; /* it has failed, or there is none */
    int rounds;
    double costs[ROUNDS], seconds[ROUNDS];
};

/* Each assay goes to the same hand every time, whose process then has its programs. */
static void run_all(struct tuner *tuner, struct assay *const assays[], int count)
{
    struct crew *crew = &tuner->crew;

    for (int first = 0; first < count; first += crew->size) {
        crew->recalled = tuner->course == COURSE_ABANDON;
        for (int i = first; i < count && i < first + crew->size; i++) {
            if (assays[i])
                crew_give(crew, i - first, assays[i]);
        }
        for (; crew_load(crew) > 0; crew_collect(crew))
            crew->recalled = tuner->course == COURSE_ABANDON;
    }
}

static int compare_numbers(const void *first, const void *second)
{
    const double *a = first, *b = second;

    return (*a > *b) - (*a < *b);
}

static double median(const double numbers[], int count)
{
    double sorted[ROUNDS];

    for (int i = 0; i < count; i++)
        sorted[i] = numbers[i];
    qsort(sorted, (size_t)count, sizeof *sorted, compare_numbers);
    return sorted[count / 2];
}

static double cost_of(const struct entrant *e)
{
    return e->out || e->rounds == 0 ? INFINITY : median(e->costs, e->rounds);
}

static struct entrant *fastest(struct entrant *first, struct entrant *end)
{
    struct entrant *best = first;

    for (struct entrant *e = first; e < end; e++)
        best = cost_of(e) < cost_of(best) ? e : best;
    return best;
}

static void run_round(struct contest *c, struct entrant entrants[ENTRANTS], int round)
{
    const double best = cost_of(fastest(entrants, entrants + ENTRANTS));
    struct assay *assays[ENTRANTS] = { NULL };

    for (int i = 0; i < ENTRANTS; i++) {
        struct entrant *e = &entrants[i];

        if (e->out || e->rounds < round || cost_of(e) > HOPELESS * best)
            continue;
        assays[i] = &e->assay;
        e->assay.checks = round ? 0 : e->assay.checks;
        e->assay.repeats = 0;
        e->assay.disturbed = false;
    }
    run_all(c->tuner, assays, ENTRANTS);
    for (int i = 0; i < ENTRANTS; i++) {
        struct entrant *e = &entrants[i];

        if (!assays[i])
            continue;
        contest_record(c, &e->assay, "final");
        e->out = e->assay.error.status != BLASD_OK;
        e->costs[e->rounds] = e->assay.cost;
        e->seconds[e->rounds++] = e->assay.seconds;
    }
}

/* Values in force that do not work are beaten by any that do. */
static bool beats(const struct entrant *challenger, const struct entrant *holder)
{
    const int rounds = challenger->rounds < holder->rounds ? challenger->rounds : holder->rounds;
    int wins = 0;

    for (int i = 0; i < rounds; i++)
        wins += challenger->costs[i] < MARGIN * holder->costs[i];
    return holder->out || (2 * wins > rounds && cost_of(challenger) < MARGIN * cost_of(holder));
}

/* The hands share out the probes, as each variant has to be compiled. */
static bool passes_all_checks(struct contest *c, const struct entrant *e)
{
    enum { MOST_HANDS = 8 };
    const int hands = c->tuner->crew.size < MOST_HANDS ? c->tuner->crew.size : MOST_HANDS;
    struct assay *assays[MOST_HANDS];

    for (int i = 0; i < hands; i++) {
        assays[i] = &c->tuner->assays[i];
        *assays[i] = (struct assay){ .target = c->target, .params = e->assay.params };
        for (int probe = i; probe < MAX_PROBES; probe += hands)
            assays[i]->checks |= 1U << probe;
    }
    run_all(c->tuner, assays, hands);
    for (int i = 0; i < hands; i++) {
        if (assays[i]->error.status) {
            contest_record(c, assays[i], "check");
            return false;
        }
    }
    return true;
}

static json_t *set_of(const struct contest *c, struct cell cell, const struct params *params)
{
    return json_pack("{s:{s:o}, s:s, s:s, s:s, s:o}", "device", "name",
                     json_text(c->tuner->agenda.device->name), "kernel",
                     families[cell.family]->name, "precision", precision_name(cell.precision),
                     "size", size_names[cell.size], "values",
                     values_to_json(cell.family, &AT(params->tuning, cell), ~0U));
}

static json_t *sets_of(const struct contest *c, const struct params *params)
{
    const struct cell cell = cell_kernel(c->target->cell, params);
    json_t *sets = json_array();

    if (cell.family != c->target->cell.family)
        json_array_append_new(sets, set_of(c, c->target->cell, params));
    json_array_append_new(sets, set_of(c, cell, params));
    return sets;
}

static json_t *speed_of(const struct contest *c, const struct entrant *e)
{
    return e->out || e->rounds == 0 ? NULL : contest_speed(c, median(e->seconds, e->rounds));
}

void hold_final(struct contest *c, json_t *outcome)
{
    struct entrant entrants[ENTRANTS], *holder = entrants, *rival;
    bool won = false;

    c->base = tuner_in_force(c->tuner);
    *holder = (struct entrant){ .assay = contest_assay(c, NULL) };
    for (int i = 0; i < MAX_FINALISTS; i++) {
        const struct mark *mark = &c->finalists[i];

        entrants[1 + i] = (struct entrant){ .out = mark->cost == 0 };
        if (mark->cost > 0)
            entrants[1 + i].assay = contest_assay(c, &mark->point);
    }
    for (int round = 0; round < ROUNDS && c->finalists->cost > 0; round++)
        run_round(c, entrants, round);

    while (!(rival = fastest(holder + 1, entrants + ENTRANTS))->out && beats(rival, holder)) {
        won = passes_all_checks(c, rival);
        if (won)
            break;
        rival->out = true;
    }
    if (won) {
        const struct cell cell = cell_kernel(c->target->cell, &rival->assay.params);

        AT(c->tuner->winners.tuning, cell) = rival->assay.point.tuning;
    }
    json_object_update_new(outcome,
                           json_pack("{s:s, s:o*, s:o*, s:o}", "verdict", won ? "improved" : "kept",
                                     "before", speed_of(c, holder), "after", speed_of(c, rival),
                                     "sets", sets_of(c, won ? &rival->assay.params : &c->base)));
}
