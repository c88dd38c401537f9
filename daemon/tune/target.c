#include "daemon/tune/target.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/blas/census.h"
#include "protocol/util.h"

enum { MAX_LAUNCHED = 32, MAX_OBSERVED_PROBLEMS = 3 };

/* The weight, beside the others together, of a problem that is there for one kernel's sake. */
static const double COMPANION_SHARE = 0.25;

/* Observed shapes that took less than this share of the time are left out. */
static const double LEAST_SHARE = 0.02;

/* The distinct kernels that some plans launch, and the cells that their values come from. */
struct launches {
    int count;
    struct launched {
        struct cell cell;
        unsigned variant;
        const char *kernel;
    } at[MAX_LAUNCHED];
};

static bool same_cell(struct cell a, struct cell b)
{
    return a.family == b.family && a.precision == b.precision && a.size == b.size;
}

static bool has_kernel(const struct launches *list, const struct launched *wanted, bool any_variant)
{
    for (const struct launched *l = list->at; l < list->at + list->count; l++) {
        if (l->cell.family == wanted->cell.family && strcmp(l->kernel, wanted->kernel) == 0 &&
            (any_variant || l->variant == wanted->variant))
            return true;
    }
    return false;
}

/* A recipe does not say which size class it is from, so each gets its number in a spare value. */
static void add_launches(struct launches *list, const struct probe *probe,
                         const struct device_info *device, const struct params *params)
{
    struct params tagged = *params;
    struct error ignored;
    struct plan plan;

    for (int c = 0; c < CELL_COUNT; c++)
        AT(tagged.tuning, cell_at(c)).value[MAX_PARAMETERS - 1] = cell_at(c).size;
    if (probe_plan(probe, device, &tagged, &plan, &ignored))
        return;
    for (size_t i = 0; i < plan.launch_count && list->count < MAX_LAUNCHED; i++) {
        const struct recipe *r = &plan.recipes[plan.launches[i].recipe];
        const struct cell cell = { r->family, r->precision, r->tuning.value[MAX_PARAMETERS - 1] };
        int known = 0;

        list->at[list->count] = (struct launched){ cell, r->variant, plan.launches[i].kernel };
        while (!same_cell(list->at[known].cell, cell) || list->at[known].variant != r->variant ||
               strcmp(list->at[known].kernel, plan.launches[i].kernel) != 0)
            known++;
        list->count += known == list->count;
    }
    plan_release(&plan);
}

static bool uses_cell(const struct launches *list, struct cell cell)
{
    for (int i = 0; i < list->count; i++) {
        if (same_cell(cell_chooser(list->at[i].cell), cell))
            return true;
    }
    return false;
}

bool target_takes_effect(const struct target *target, const struct device_info *device,
                         const struct params *params)
{
    struct launches list = { 0 };

    add_launches(&list, target->problems, device, params);
    return uses_cell(&list, target->cell);
}

unsigned target_checks(const struct target *target, const struct device_info *device,
                       const struct params *params)
{
    const struct cell cell = cell_kernel(target->cell, params);
    const struct params trying = params_for_trying(params, cell);
    struct probe probes[MAX_PROBES];
    const int count = probes_for_checking(cell.family, cell.precision, probes);
    struct launches timed = { 0 }, checked = { 0 };
    unsigned chosen = 0;

    for (int i = 0; i < target->problem_count; i++)
        add_launches(&timed, &target->problems[i], device, params);
    for (int i = 0; i < count; i++) {
        struct launches own = { 0 };

        add_launches(&own, &probes[i], device, &trying);
        for (const struct launched *l = own.at; l < own.at + own.count; l++) {
            if (l->cell.family == cell.family && has_kernel(&timed, l, false) &&
                !has_kernel(&checked, l, false))
                chosen |= 1U << i;
        }
        if (chosen >> i & 1)
            add_launches(&checked, &probes[i], device, &trying);
    }
    return chosen ? chosen : ALL_PROBES;
}

/* What the problem launches whatever the tiles in force: on one compute unit, none wastes any. */
static void add_natural_launches(struct launches *list, const struct agenda *agenda,
                                 const struct probe *probe)
{
    const struct params uniform =
        params_for_trying(agenda->params, (struct cell){ FAMILY_GEMM, PREC_S, SIZE_SMALL });
    struct device_info narrow = *agenda->device;

    narrow.compute_units = 1;
    add_launches(list, probe, &narrow, &uniform);
}

/* A batch's lists are not kept, so it becomes the same work on items that lie side by side. */
static struct call side_by_side(struct call call)
{
    memset(call.summaries, 0, sizeof call.summaries);
    if (call.op == OP_AXPY_BATCHED) {
        call.op = OP_AXPY;
        call.n = saturated_product(max64(call.n, 0), call.batch_count);
        call.batch_count = 0;
    } else if (call.op == OP_GEMM_BATCHED || call.op == OP_GEMM_STRIDED_BATCHED) {
        call.op = OP_GEMM_STRIDED_BATCHED;
        for (enum operand i = OPERAND_A; i <= OPERAND_C; i++)
            call.integer[P_STRIDE_A + i] =
                saturated_product(call.integer[P_LDA + i], call_stored_matrix(&call, i).cols);
    }
    return call;
}

/* Scalars of size 1 keep the operands from growing or fading, however often it is run. */
static struct probe problem_of(struct call call, bool pack_only)
{
    call = side_by_side(call);
    for (enum param p = P_ALPHA; p < P_ROTATION; p++) {
        const double value = p == P_COS ? 0.6 : p == P_SIN ? 0.8 : -1;

        if (routine_position(&routines[call.op], p))
            call.scalar[p - P_ALPHA] = (struct scalar){ value, 0 };
    }
    call.diag = call.diag ? BLASD_UNIT : 0;
    return (struct probe){ .call = call, .pack_only = pack_only };
}

/* The same kind of call at the size that was asked for, or else at one typical of the class. */
static struct probe resized(const struct probe *model, const struct tune_settings *asked,
                            enum size_class size)
{
    enum {
        BAND = 32,
        SHRINK = 16
    }; /* an image, or an item of a batch, has a side this much less */
    struct call call = model->call;
    const struct routine *routine = &routines[call.op];
    /* What is bound by memory must be too large for the cache, at the largest size. */
    const bool streams = routine->level < 3 || model->pack_only;
    const bool in_parts = call.mode || routine->flags & BATCHED;
    const int64_t edge =
        (streams && size == SIZE_LARGE ? 4096 : 512 << size) / (in_parts ? SHRINK : 1);
    const double given = asked->n ? asked->n : asked->m ? asked->m : asked->k;
    const int64_t n = given ? (int64_t)given : routine->level == 1 ? edge * edge : edge;
    const int64_t usual_k = routine->level == 3 ? n : BAND;
    const int64_t values[P_ALPHA] = {
        [P_M] = asked->m ? (int64_t)asked->m : n,
        [P_N] = n,
        [P_K] = asked->k && !model->pack_only ? (int64_t)asked->k : usual_k,
        [P_KL] = BAND,
        [P_KU] = BAND,
        [P_CHANNELS] = 32,
        [P_HEIGHT] = asked->m ? (int64_t)asked->m : n,
        [P_WIDTH] = n,
        [P_KERNEL_H] = 3,
        [P_KERNEL_W] = 3,
        [P_PAD_H] = 1,
        [P_PAD_W] = 1,
        [P_STRIDE_H] = 1,
        [P_STRIDE_W] = 1,
        [P_DILATION_H] = 1,
        [P_DILATION_W] = 1,
        [P_KERNEL_COUNT] = SHRINK,
        [P_BATCH_COUNT] = call.mode ? SHRINK : SHRINK * SHRINK,
        [P_INCX] = 1,
        [P_INCY] = 1,
        [P_INCZ] = 1,
    };

    for (enum param p = P_M; p < P_ALPHA; p++)
        call.integer[p] = routine_position(routine, p) ? values[p] : 0;
    for (enum operand i = OPERAND_A; i <= OPERAND_C; i++) {
        if (routine_position(routine, P_LDA + i))
            call.integer[P_LDA + i] = call_least_leading_dimension(&call, i);
    }
    return problem_of(call, model->pack_only);
}

static blasd_status check_fits(const struct agenda *agenda, const struct probe *problem,
                               struct error *err)
{
    char name[PROBE_TEXT_SIZE];

    if (call_check(&problem->call, err))
        return err->status;
    probe_describe(problem, name);
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        if (probe_bytes(problem, i) > agenda->device->max_alloc_bytes)
            return FAIL(err, BLASD_LIMIT, "%s is too large for %s", name, agenda->device->name);
    }
    return BLASD_OK;
}

/* The family's own bit or, for GEMM, those of the cores that the device has. */
static unsigned families_of(const struct agenda *agenda, struct cell cell)
{
    unsigned bits = 0;

    for (enum family_id f = 0; f < FAMILY_COUNT; f++) {
        const struct cell member = { f, cell.precision, cell.size };

        if (families[f]->source && cell_chooser(member).family == cell.family &&
            cell_exists(member, agenda->device))
            bits |= 1U << f;
    }
    return bits;
}

/* Gives the problem to each cell that it uses, among those of the wanted families. */
static void add_problem(struct agenda *agenda, const struct probe *problem, unsigned wanted,
                        double seconds)
{
    const int room = agenda->settings->observed ? MAX_OBSERVED_PROBLEMS : 1;
    struct launches list = { 0 };

    add_natural_launches(&list, agenda, problem);
    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);
        const unsigned searched = uses_cell(&list, cell) ? families_of(agenda, cell) & wanted : 0;
        struct target *t = agenda->targets;

        if (!searched)
            continue;
        while (t < agenda->targets + agenda->count && !same_cell(t->cell, cell))
            t++;
        agenda->count += t == agenda->targets + agenda->count;
        t->cell = cell;
        t->families |= searched;
        if (t->problem_count == room)
            continue;
        t->weight += seconds * (cell.family == FAMILY_GEMM ? GEMM_WEIGHT : 1);
        t->shares[t->problem_count] = seconds;
        t->problems[t->problem_count++] = *problem;
    }
}

static blasd_status add_sizes(struct agenda *agenda, const struct probe *model, unsigned wanted,
                              struct error *err)
{
    for (int size = SIZE_CLASS_COUNT - 1; size >= 0; size--) {
        const struct probe problem = resized(model, agenda->settings, size);

        if (check_fits(agenda, &problem, err))
            return err->status;
        add_problem(agenda, &problem, wanted, 1);
    }
    return BLASD_OK;
}

/* A routine goes by its BLAS name, or by that less the precision. */
static bool names_routine(const char *word, enum op op, enum precision precision)
{
    char name[ROUTINE_NAME_SIZE];

    if (!precision_in(precision, routines[op].precisions))
        return false;
    routine_name(op, precision, name);
    return strcmp(word, name) == 0 || strcmp(word, routines[op].name) == 0;
}

static bool names_any_routine(const char *word)
{
    for (int i = 0; i < OP_COUNT * PREC_COUNT; i++) {
        if (names_routine(word, i / PREC_COUNT, i % PREC_COUNT))
            return true;
    }
    return false;
}

/* NULL names them all. Where a routine and a family share a name, it is the routine's. */
static unsigned families_named(const char *word)
{
    unsigned bits = 0;

    for (enum family_id f = 0; f < FAMILY_COUNT; f++)
        bits |= (unsigned)(!word || (!strcmp(word, families[f]->name) && !names_any_routine(word)))
                << f;
    return bits;
}

static blasd_status add_named(struct agenda *agenda, const char *word, enum precision precision,
                              struct error *err)
{
    for (enum op op = 0; op < OP_COUNT && word; op++) {
        const struct probe model = { .call = sample_call(op, precision, 1) };

        if (names_routine(word, op, precision) && add_sizes(agenda, &model, ~0U, err))
            return err->status;
    }
    for (enum family_id f = 0; f < FAMILY_COUNT; f++) {
        struct probe model;

        if (!(families_named(word) >> f & 1) || !families[f]->source ||
            !cell_exists((struct cell){ f, precision, SIZE_SMALL }, agenda->device))
            continue;
        model = probe_for_timing(f, precision, SIZE_SMALL, agenda->device);
        if (add_sizes(agenda, &model, 1U << f, err))
            return err->status;
    }
    return BLASD_OK;
}

static int compare_uses(const void *first, const void *second)
{
    const struct use *a = first, *b = second;

    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static unsigned families_wanted(const struct agenda *agenda, const json_t *names,
                                const struct call *call)
{
    unsigned wanted = json_array_size(names) ? 0 : ~0U;
    const json_t *name;
    size_t i;

    json_array_foreach(names, i, name) {
        const char *word = json_string_value(name);

        wanted |= names_routine(word, call->op, call->precision) ? ~0U : families_named(word);
    }
    return precision_in(call->precision, agenda->precisions) ? wanted : 0;
}

static void add_observed(struct agenda *agenda, const json_t *names,
                         const struct use observed[MAX_USES])
{
    struct use uses[MAX_USES];
    double total = 0;

    qsort(memcpy(uses, observed, sizeof uses), MAX_USES, sizeof *uses, compare_uses);
    for (const struct use *use = uses; use < uses + MAX_USES && use->seconds > 0; use++) {
        const struct probe problem = problem_of(use->call, false);
        const unsigned wanted = families_wanted(agenda, names, &use->call);
        struct error ignored;

        total += wanted ? use->seconds : 0;
        if (use->seconds >= LEAST_SHARE * total && !check_fits(agenda, &problem, &ignored))
            add_problem(agenda, &problem, wanted, use->seconds);
    }
}

/*
 * The values of a kernel that no problem launches would drift anywhere. So each of the family's
 * other kernels gets a problem too, made from a checking probe that launches it.
 */
static void add_companions(const struct agenda *agenda, struct target *t)
{
    static const struct tune_settings no_sizes;
    const struct cell cell = cell_kernel(t->cell, agenda->params);
    struct probe probes[MAX_PROBES];
    const int count = probes_for_checking(cell.family, cell.precision, probes);
    struct launches covered = { 0 };
    double own = 0, total;

    for (int i = 0; i < t->problem_count; i++) {
        add_natural_launches(&covered, agenda, &t->problems[i]);
        own += t->shares[i];
    }
    total = own;
    for (int i = 0; i < count && t->problem_count < MAX_PROBLEMS; i++) {
        const struct probe problem = resized(&probes[i], &no_sizes, cell.size);
        struct launches list = { 0 };
        struct error ignored;
        bool needed = false;

        add_natural_launches(&list, agenda, &problem);
        for (const struct launched *l = list.at; l < list.at + list.count; l++)
            needed |= same_cell(l->cell, cell) && !has_kernel(&covered, l, true);
        if (!needed || check_fits(agenda, &problem, &ignored))
            continue;
        add_natural_launches(&covered, agenda, &problem);
        total += t->shares[t->problem_count] = COMPANION_SHARE * own;
        t->problems[t->problem_count++] = problem;
    }
    for (int i = 0; i < t->problem_count; i++)
        t->shares[i] /= total;
}

static int compare_targets(const void *first, const void *second)
{
    const struct target *a = first, *b = second;

    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    if (a->cell.precision != b->cell.precision)
        return (int)a->cell.precision - (int)b->cell.precision;
    if (a->cell.family != b->cell.family)
        return (int)a->cell.family - (int)b->cell.family;
    return (int)b->cell.size - (int)a->cell.size;
}

blasd_status agenda_draw_up(struct agenda *agenda, const json_t *names,
                            const struct use uses[MAX_USES], struct error *err)
{
    const size_t name_count = json_array_size(names);

    for (size_t i = 0; i < (name_count ? name_count : 1); i++) {
        const char *word = json_string_value(json_array_get(names, i));

        if (name_count && !(word && (names_any_routine(word) || families_named(word))))
            return FAIL(err, BLASD_INVALID_ARGUMENT, "there is no routine or kernel \"%.64s\"",
                        word ? word : "");
        for (enum precision p = 0; p < PREC_COUNT && !agenda->settings->observed; p++) {
            if (precision_in(p, agenda->precisions) && add_named(agenda, word, p, err))
                return err->status;
        }
    }
    if (agenda->settings->observed)
        add_observed(agenda, names, uses);
    if (agenda->count == 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "there is nothing to tune: %s %s",
                    agenda->device->name,
                    agenda->settings->observed ? "has served no such call since the daemon started"
                                               : "has no such kernel in that precision");
    for (int i = 0; i < agenda->count; i++)
        add_companions(agenda, &agenda->targets[i]);
    qsort(agenda->targets, (size_t)agenda->count, sizeof *agenda->targets, compare_targets);
    return BLASD_OK;
}
