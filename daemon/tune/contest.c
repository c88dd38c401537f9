#include "daemon/tune/contest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/clock.h"
#include "daemon/model/estimate.h"
#include "daemon/params/set.h"
#include "protocol/json.h"
#include "protocol/util.h"

/* The search leaves the final this share of the time, or more if the problems are slow. */
static const double FINAL_SHARE = 0.1, MOST_FINAL_SHARE = 0.3;

/* A candidate's every step gets a quarter of the contest's time, but at least this long. */
static const double LEAST_DEADLINE = 10;

/* What is under way when the search ends gets this long: a recall costs the hand its process. */
static const double GRACE_SECONDS = 1;

static struct params params_with(const struct contest *c, enum family_id family,
                                 const struct tuning *tuning)
{
    struct params params = c->base;

    params_install(&params, target_cell(c->target, family), tuning);
    return params;
}

static double estimate_of(const struct contest *c, enum family_id family,
                          const struct tuning *tuning)
{
    const struct recipe recipe = { family, c->target->cell.precision, 0, *tuning };
    const struct call *call = &c->target->problems->call;

    return estimate_recipe(&c->tuner->gpu, c->tuner->agenda.device, &recipe,
                           call->m ? call->m : call->n, call->n, call->k ? call->k : call->n)
        .speed;
}

static double judge(void *context, enum family_id family, const struct tuning *tuning)
{
    const struct contest *c = context;
    const struct device_info *device = c->tuner->agenda.device;
    struct params params;
    struct error ignored;

    if (families[family]->check &&
        families[family]->check(tuning, c->target->cell.precision, device, &ignored))
        return -1;
    params = params_with(c, family, tuning);
    return target_takes_effect(c->target, device, &params) ? estimate_of(c, family, tuning) : -1;
}

struct assay contest_assay(const struct contest *c, const struct point *point)
{
    struct assay assay = {
        .target = c->target,
        .point = point ? *point : (struct point){ .region = -1 },
        .params = point ? params_with(c, c->space.regions[point->region].family, &point->tuning)
                        : c->base,
        .timed = true,
        .max_l2_norm = c->tuner->settings.max_l2_norm,
    };

    assay.checks = target_checks(c->target, c->tuner->agenda.device, &assay.params);
    return assay;
}

json_t *contest_speed(const struct contest *c, double seconds)
{
    const char *unit;

    return seconds > 0 ? json_real(probe_work(c->target->problems, &unit) / seconds) : NULL;
}

/* How every report on a target begins. */
static json_t *heading(const struct target *target, enum family_id family)
{
    char problem[PROBE_TEXT_SIZE];
    const char *unit;

    probe_describe(target->problems, problem);
    probe_work(target->problems, &unit);
    return json_pack("{s:s, s:s, s:s, s:s, s:s}", "kernel", families[family]->name, "precision",
                     precision_name(target->cell.precision), "size", size_names[target->cell.size],
                     "problem", problem, "unit", unit);
}

void contest_record(struct contest *c, const struct assay *assay, const char *stage)
{
    const struct cell cell = cell_kernel(c->target->cell, &assay->params);
    const struct tuning *tuning = &AT(assay->params.tuning, cell);
    json_t *result = heading(c->target, cell.family);

    c->failed += assay->error.status != BLASD_OK;
    c->repeats += assay->repeats;
    c->disturbed += assay->disturbed;
    json_object_update_new(result, json_pack("{s:s, s:o, s:f, s:f}", "stage", stage, "values",
                                             values_to_json(cell.family, tuning, ~0U), "estimate",
                                             estimate_of(c, cell.family, tuning), "at",
                                             running_seconds() - c->tuner->started));
    if (assay->error.status)
        json_object_set_new(result, "error", json_text(assay->error.text));
    else
        json_object_update_new(result, json_pack("{s:o, s:f, s:f, s:f, s:i, s:b}", "speed",
                                                 contest_speed(c, assay->seconds), "seconds",
                                                 assay->seconds, "cost", assay->cost, "l2_norm",
                                                 assay->l2_norm, "repeats", assay->repeats,
                                                 "disturbed", assay->disturbed));
    tuner_add_result(c->tuner, result);
}

static void announce(const struct contest *c, const char *stage)
{
    json_t *standing = heading(c->target, c->target->cell.family);

    json_object_update_new(standing,
                           json_pack("{s:s, s:i, s:o*}", "stage", stage, "tried", c->tried, "best",
                                     contest_speed(c, c->best_seconds)));
    tuner_set_standing(c->tuner, standing);
}

static void rank_finalist(struct contest *c, struct mark mark)
{
    for (struct mark *f = c->finalists; f < c->finalists + MAX_FINALISTS && mark.cost; f++) {
        const struct mark displaced = *f;

        if (f->cost == 0 || mark.cost < f->cost) {
            *f = mark;
            mark = displaced;
        }
    }
}

static void take_result(struct contest *c, const struct assay *assay, double progress)
{
    const bool works = assay->error.status == BLASD_OK;

    if (assay->error.status == BLASD_LOST)
        return;
    c->tried++;
    contest_record(c, assay, "search");
    if (assay->point.region >= 0)
        search_tell(&c->search, &assay->point, works ? assay->cost : INFINITY, progress);
    if (works && memcmp(&assay->params, &c->base, sizeof c->base) != 0)
        rank_finalist(c, (struct mark){ assay->point, assay->cost });
    if (works && (c->best_cost == 0 || assay->cost < c->best_cost)) {
        c->best_cost = assay->cost;
        c->best_seconds = assay->seconds;
    }
    announce(c, "search");
}

/* What won at another size is likely to be good at this one. */
static bool claim_earlier_winner(struct contest *c, struct point *out)
{
    static const struct tuning none;

    for (int i = 0; i < c->space.region_count * SIZE_CLASS_COUNT; i++) {
        const int region = i / SIZE_CLASS_COUNT;
        const struct cell cell = { c->space.regions[region].family, c->target->cell.precision,
                                   i % SIZE_CLASS_COUNT };

        *out = (struct point){ .region = region, .tuning = AT(c->tuner->winners.tuning, cell) };
        if (memcmp(&out->tuning, &none, sizeof none) != 0 && space_admits(&c->space, out)) {
            space_claim(&c->space, out);
            return true;
        }
    }
    return false;
}

/* The values in force are tried whatever the model thinks of them. */
static struct assay opening_assay(struct contest *c)
{
    const struct cell cell = cell_kernel(c->target->cell, &c->base);
    struct assay assay = contest_assay(c, NULL);

    for (int r = 0; r < c->space.region_count; r++) {
        if (c->space.regions[r].family == cell.family) {
            assay.point = (struct point){ .region = r, .tuning = c->space.regions[r].start };
            space_claim(&c->space, &assay.point);
        }
    }
    return assay;
}

/* Gives each idle hand a candidate. False once there are no more. */
static bool hand_out(struct contest *c, double deadline)
{
    struct crew *crew = &c->tuner->crew;
    struct point point;

    for (int i = 0; i < crew->size; i++) {
        if (crew->hands[i].assay)
            continue;
        if (!claim_earlier_winner(c, &point) && !search_next(&c->search, &point))
            return false;
        c->tuner->assays[i] = contest_assay(c, &point);
        c->tuner->assays[i].deadline = deadline;
        crew_give(crew, i, &c->tuner->assays[i]);
    }
    return true;
}

static void run_search(struct contest *c, double seconds)
{
    enum { RUNS_IN_FINAL = 60 };
    struct tuner *tuner = c->tuner;
    const double start = c->end - seconds, deadline = fmax(LEAST_DEADLINE, seconds / 4);
    bool more = true;

    tuner->assays[0] = opening_assay(c);
    tuner->assays[0].deadline = deadline;
    crew_give(&tuner->crew, 0, &tuner->assays[0]);
    while (crew_load(&tuner->crew) > 0) {
        const double reserve = fmin(FINAL_SHARE * seconds + RUNS_IN_FINAL * c->best_seconds,
                                    MOST_FINAL_SHARE * seconds);
        const double end = c->end - reserve;
        const struct assay *assay = crew_collect(&tuner->crew);

        if (assay)
            take_result(c, assay, (running_seconds() - start) / (end - start));
        if (tuner->course != COURSE_ON || running_seconds() > end + GRACE_SECONDS)
            tuner->crew.recalled = true;
        else if (more && running_seconds() < end)
            more = hand_out(c, deadline);
    }
    tuner->crew.recalled = false;
}

static blasd_status open_search(struct contest *c, struct error *err)
{
    const struct tune_settings *settings = &c->tuner->settings;

    c->space.judge = judge;
    c->space.context = c;
    c->space.heeds_estimates = !settings->no_model;
    c->space.random = (uint64_t)settings->seed;
    for (enum family_id f = 0; f < FAMILY_COUNT; f++) {
        if (c->target->families >> f & 1 &&
            space_add(&c->space, f, &AT(c->base.tuning, target_cell(c->target, f)), err))
            return err->status;
    }
    c->search.space = &c->space;
    c->search.settings = settings;
    search_open(&c->search);
    return BLASD_OK;
}

static blasd_status compete(struct contest *c, double seconds, json_t *outcome, struct error *err)
{
    announce(c, "search");
    if (open_search(c, err))
        return err->status;
    run_search(c, seconds);
    announce(c, "final");
    hold_final(c, outcome);
    json_object_update_new(
        outcome, json_pack("{s:i, s:i, s:i, s:i, s:I, s:I}", "tried", c->tried, "failed", c->failed,
                           "repeats", c->repeats, "disturbed", c->disturbed, "valid",
                           (json_int_t)c->space.valid, "dropped", (json_int_t)c->space.dropped));
    return BLASD_OK;
}

blasd_status hold_contest(struct tuner *tuner, const struct target *target, double seconds,
                          json_t **outcome, struct error *err)
{
    struct contest *c = calloc(1, sizeof *c);
    json_t *report = heading(target, target->cell.family);
    blasd_status status = c ? BLASD_OK : error_from_errno(err, "starting a search");

    json_object_set_new(report, "verdict", json_string("unreached"));
    if (c && seconds > 0) {
        c->tuner = tuner;
        c->target = target;
        c->base = tuner_in_force(tuner);
        c->end = running_seconds() + seconds;
        status = compete(c, seconds, report, err);
        space_release(&c->space);
    }
    free(c);
    if (status)
        json_decref(report);
    else
        *outcome = report;
    return status;
}
