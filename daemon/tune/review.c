#include "daemon/tune/review.h"

#include <math.h>
#include <string.h>

#include "daemon/log.h"
#include "daemon/params/table.h"
#include "daemon/tune/ledger.h"
#include "protocol/json.h"

/* A speed below this share of the earlier one is more than noise. */
static const double SLOWER = 0.95;

/* Other work only ever slows a run down, so a loss is measured this often before it is believed. */
enum { TIMING_ROUNDS = 3 };

/* Those that others rely on come first, so that a fault is found where it lies. */
static const enum family_id trial_order[FAMILY_COUNT - 1] = {
    FAMILY_COPY,     FAMILY_TRANSPOSE, FAMILY_GEMM_TILED, FAMILY_GEMM_CPU,
    FAMILY_GEMM_MMA, FAMILY_MAP,       FAMILY_REDUCE,     FAMILY_GEMV,
    FAMILY_GER,      FAMILY_TRIANGLE,  FAMILY_IMAGE,      FAMILY_GEMM_WGMMA,
};

static struct recipe recipe_of(struct cell cell, const struct params *params)
{
    return (struct recipe){ cell.family, cell.precision, 0, AT(params->tuning, cell) };
}

/* Whether a file gives the cell's values, or chooses it as the core. */
static bool is_from_file(const struct review *review, struct cell cell)
{
    return lookup_has_file(&review->lookup, cell) ||
           (cell_in_use(cell, &review->after) &&
            lookup_has_file(&review->lookup, cell_chooser(cell)));
}

/* An idle core that a file tunes counts too, since it may have to stand in for another. */
static bool is_new(const struct review *review, struct cell cell)
{
    const bool differs = cell_differs(cell, &review->before, &review->after);

    if (cell.family == FAMILY_GEMM || !cell_exists(cell, review->trial.device))
        return false;
    if (cell_in_use(cell, &review->after))
        return differs || !cell_in_use(cell, &review->before);
    return differs && lookup_has_file(&review->lookup, cell);
}

static bool is_timed(const struct review *review, struct cell cell)
{
    return review->timed && cell_in_use(cell, &review->after);
}

static blasd_status check_rules(struct cell cell, const struct tuning *tuning,
                                const struct device_info *device, struct error *err)
{
    const struct family *family = families[cell.family];

    return family->check ? family->check(tuning, cell.precision, device, err) : BLASD_OK;
}

/* The latest set is the likeliest cause, and among equals one that breaks a rule by itself. */
static int suspicion(const struct review *review, struct cell cell, const struct origin *origin)
{
    struct tuning alone = AT(review->before.tuning, cell);
    struct error ignored;

    if (!origin->file)
        return 0;
    for (int i = 0; i < MAX_PARAMETERS; i++) {
        if (origin->set->given >> i & 1)
            alone.value[i] = origin->set->tuning.value[i];
    }
    return 2 * origin->file->layer +
           (check_rules(cell, &alone, review->trial.device, &ignored) != BLASD_OK);
}

/* For a cell that is_from_file. */
static blasd_status blame(struct review *review, struct cell cell, struct error *err)
{
    const struct cell given = lookup_has_file(&review->lookup, cell) ? cell : cell_chooser(cell);
    const struct origin *origins = AT(review->lookup.origin, given), *suspect = origins;

    for (int i = 1; i < MAX_PARAMETERS; i++) {
        if (suspicion(review, given, &origins[i]) > suspicion(review, given, suspect))
            suspect = &origins[i];
    }
    review->culprit = suspect->file;
    return error_prefix(err, "%s: %s: %s %s %s on %s", suspect->file->name, suspect->set->place,
                        families[cell.family]->name, precision_name(cell.precision),
                        size_names[cell.size], review->trial.device->name);
}

/* A probe that cannot be planned is left for the trial to report. */
static void list_programs_of(struct review *review, const struct probe *probe,
                             const struct params *params)
{
    struct error ignored;
    struct plan plan;

    if (probe_plan(probe, review->trial.device, params, &plan, &ignored))
        return;
    census_add(&review->programs, &plan);
    plan_release(&plan);
}

static struct experiment experiment_on(const struct review *review, struct cell cell,
                                       const struct params *params)
{
    return (struct experiment){
        .family = cell.family,
        .precision = cell.precision,
        .params = params_for_trying(params, cell),
        .timing = probe_for_timing(cell.family, cell.precision, cell.size, review->trial.device),
    };
}

/* The cell that has done this one's work until now. */
static struct cell predecessor(const struct review *review, struct cell cell)
{
    return cell_kernel(cell_chooser(cell), &review->before);
}

static void list_programs(struct review *review, struct cell cell)
{
    const struct experiment new = experiment_on(review, cell, &review->after);
    const struct experiment old = experiment_on(review, predecessor(review, cell), &review->before);
    struct probe probes[MAX_PROBES];
    const int count = probes_for_checking(cell.family, cell.precision, probes);

    for (int i = 0; i < count; i++)
        list_programs_of(review, &probes[i], &new.params);
    list_programs_of(review, &new.timing, &new.params);
    if (is_timed(review, cell))
        list_programs_of(review, &old.timing, &old.params);
}

blasd_status review_plan(struct review *review, const struct stack *stack, struct error *err)
{
    const struct device_info *device = review->trial.device;

    review->culprit = NULL;
    review->programs.count = 0;
    if (stack_lookup(stack, device, &review->lookup, err))
        return err->status;
    review->after = review->before;
    params_follow(&review->after, &review->asked, &review->lookup.params);

    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);

        if (cell_exists(cell, device) && is_from_file(review, cell) &&
            check_rules(cell, &AT(review->after.tuning, cell), device, err))
            return blame(review, cell, err);
    }
    for (int c = 0; c < CELL_COUNT; c++) {
        if (is_new(review, cell_at(c)))
            list_programs(review, cell_at(c));
    }
    return BLASD_OK;
}

blasd_status review_blame_program(struct review *review, const struct recipe *recipe,
                                  struct error *err)
{
    for (enum size_class size = 0; size < SIZE_CLASS_COUNT; size++) {
        const struct cell cell = { recipe->family, recipe->precision, size };

        if (is_new(review, cell) && is_from_file(review, cell) &&
            !memcmp(&AT(review->after.tuning, cell), &recipe->tuning, sizeof recipe->tuning))
            return blame(review, cell, err);
    }
    return BLASD_OK;
}

static struct finding known(const struct review *review, struct cell cell,
                            const struct params *params)
{
    const struct recipe recipe = recipe_of(cell, params);

    return ledger_read(review->state_dir, review->trial.device, &recipe);
}

/* Checks the cell's values, or else times them, and adds the result to *finding and the ledger. */
static blasd_status find_out(struct review *review, struct cell cell, const struct params *params,
                             enum trial_step step, struct finding *finding, struct error *err)
{
    const struct experiment experiment = experiment_on(review, cell, params);
    const struct recipe recipe = recipe_of(cell, params);
    double *best = &finding->seconds[cell.size];
    struct readings readings;

    if (trial_run(&review->trial, &experiment, step, &readings, err))
        return err->status;
    if (step == TRIAL_TIME)
        *best = *best > 0 ? fmin(*best, readings.seconds) : readings.seconds;
    finding->verified |= step == TRIAL_CHECK;
    ledger_write(review->state_dir, review->trial.device, &recipe, finding);
    return BLASD_OK;
}

static void add_speed(struct review *review, struct cell cell, double before, double after,
                      bool remembered)
{
    const struct probe probe =
        probe_for_timing(cell.family, cell.precision, cell.size, review->trial.device);
    const char *unit;
    const double work = probe_work(&probe, &unit);
    json_t *row = table_row(cell_chooser(cell).family, 1U << cell.precision, 1U << cell.size);
    char problem[PROBE_TEXT_SIZE];

    probe_describe(&probe, problem);
    json_object_update_new(row,
                           json_pack("{s:s, s:s, s:f, s:f, s:b, s:b}", "problem", problem, "unit",
                                     unit, "before", work / before, "after", work / after, "slower",
                                     before / after < SLOWER, "remembered", remembered));
    review->speeds = review->speeds ? review->speeds : json_array();
    json_array_append_new(review->speeds, row);
}

/* Unless both times are known, both are measured: one after the other, under the same load. */
static blasd_status compare_speeds(struct review *review, struct cell cell, struct finding *new,
                                   struct error *err)
{
    const struct cell old_cell = predecessor(review, cell);
    struct finding old = known(review, old_cell, &review->before);
    double *before = &old.seconds[cell.size], *after = &new->seconds[cell.size];
    const bool remembered = *before > 0 && *after > 0;

    if (!remembered)
        *before = *after = 0;
    for (int round = 0; round < TIMING_ROUNDS && !remembered; round++) {
        if (find_out(review, cell, &review->after, TRIAL_TIME, new, err))
            return err->status;
        /* Values that do not work must not stand in the way of their replacement. */
        if (find_out(review, old_cell, &review->before, TRIAL_TIME, &old, err)) {
            log_line("device %d: timing the values in force: %s", review->trial.device->index,
                     err->text);
            return BLASD_OK;
        }
        if (*before / *after >= SLOWER)
            break;
    }
    add_speed(review, cell, *before, *after, remembered);
    return BLASD_OK;
}

/* The built-in values need no check, and a return to them is never refused. */
static blasd_status try_cell(struct review *review, struct cell cell, struct error *err)
{
    const bool from_file = is_from_file(review, cell);
    struct finding finding = known(review, cell, &review->after);

    if (from_file && !finding.verified) {
        review->checked++;
        if (find_out(review, cell, &review->after, TRIAL_CHECK, &finding, err))
            return blame(review, cell, err);
    }
    if (is_timed(review, cell) && compare_speeds(review, cell, &finding, err)) {
        if (from_file)
            return blame(review, cell, err);
        log_line("device %d: timing the built-in values: %s", review->trial.device->index,
                 err->text);
    }
    return BLASD_OK;
}

blasd_status review_try(struct review *review, struct error *err)
{
    blasd_status status = BLASD_OK;

    for (size_t f = 0; f < COUNT(trial_order); f++) {
        for (int c = 0; c < CELL_COUNT && !status; c++) {
            if (cell_at(c).family == trial_order[f] && is_new(review, cell_at(c)))
                status = try_cell(review, cell_at(c), err);
        }
    }
    trial_close(&review->trial);
    return status;
}

json_t *review_report(const struct review *review)
{
    const struct device_info *device = review->trial.device;

    if (memcmp(&review->before, &review->after, sizeof review->after) == 0)
        return NULL;
    return json_pack(
        "{s:i, s:o, s:o, s:o, s:i}", "index", device->index, "name", json_text(device->name),
        "changes", table_of_changes(&review->before, &review->after, device), "speeds",
        review->speeds ? json_incref(review->speeds) : json_array(), "checked", review->checked);
}

void review_release(struct review *review)
{
    json_decref(review->speeds);
}
