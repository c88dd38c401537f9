#include "daemon/tune/target.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/dispatch/program_list.h"
#include "protocol/util/util.h"

enum { MAX_LAUNCHED = 256, MAX_OBSERVED_PROBLEMS = 3 };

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

static void add_launches(struct launches *list, const struct probe *probe,
                         const struct device_info *device, const struct params *params)
{
    struct error ignored;
    struct plan plan;

    if (probe_plan(probe, device, params, &plan, &ignored))
        return;
    for (size_t i = 0; i < plan.launch_count && list->count < MAX_LAUNCHED; i++) {
        const struct program_key *key = &plan.keys[plan.launches[i].key];
        const struct cell cell = { key->family, key->precision, plan.launches[i].size };
        int known = 0;

        list->at[list->count] = (struct launched){ cell, key->variant, plan.launches[i].kernel };
        while (!same_cell(list->at[known].cell, cell) || list->at[known].variant != key->variant ||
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
    struct launches launches = { 0 };

    /* It multiplies matrices of many sizes, and is too long to plan for each point of a search. */
    if (is_lapack(target->problems->call.op))
        return true;
    add_launches(&launches, target->problems, device, params);
    return uses_cell(&launches, target->cell);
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

/* Plans as if for one compute unit, so that GEMM's size class depends on the problem alone. */
static void add_natural_launches(struct launches *out, const struct target_list *list,
                                 const struct probe *probe)
{
    const struct params uniform =
        params_for_trying(list->params, (struct cell){ FAMILY_GEMM, PREC_S, SIZE_SMALL });
    struct device_info narrow = *list->device;

    narrow.compute_units = 1;
    add_launches(out, probe, &narrow, &uniform);
}

/* A batch's lists are not kept, so it becomes the same work on items that lie side by side. */
static struct call side_by_side(struct call call)
{
    if (!(routines[call.op].flags & BATCHED))
        return call;
    if (call.op == OP_AXPY_BATCHED) {
        call.op = OP_AXPY;
        call.n = saturated_product(max64(call.n, 0), call.batch_count);
    } else if (call.op == OP_GEMM_BATCHED) {
        call.op = OP_GEMM_STRIDED_BATCHED;
    }
    call.stride_a = call.stride_b = call.stride_c = 0;
    return sample_from_model(&call);
}

/* Scalars of size 1 keep the operands from growing or fading, however often it is run. */
static struct probe problem_of(struct call call, bool pack_only)
{
    call = side_by_side(call);
    for (const enum param *p = routines[call.op].params; *p; p++) {
        const double value = *p == P_COS ? 0.6 : *p == P_SIN ? 0.8 : -1;

        if (param_is(*p, KIND_SCALAR) && !is_lapack(call.op))
            call_set_scalar(&call, *p, (struct scalar){ value, 0 });
    }
    call.diag = call.diag ? BLASD_UNIT : 0;
    return (struct probe){ .call = call, .pack_only = pack_only };
}

/* The same kind of call at the size that was asked for, or else at one typical of the class. */
static struct probe resized(const struct probe *model, const struct tune_settings *asked,
                            enum size_class size, const struct device_info *device)
{
    /* The side of an image, or of an item of a batch, is SHRINK times shorter than a matrix's. */
    enum { BAND = 32, SHRINK = 16 };
    const struct routine *routine = &routines[model->call.op];
    const bool images = routine_position(routine, P_HEIGHT);
    /*
     * What is bound by memory must be too large for the cache, at the largest size. A two-sided
     * reduction is, but on a CPU it would take too long.
     */
    const bool reduces = model->family == FAMILY_TWO_SIDED;
    const bool memory_bound =
        !routine_is_compute_bound(routine) || model->pack_only || (reduces && !device->is_cpu);
    const int64_t edge = (memory_bound && size == SIZE_LARGE ? 4096 : 512 << size) /
                         (images || routine->flags & BATCHED ? SHRINK : 1);
    const double given = asked->n ? asked->n : asked->m ? asked->m : asked->k;
    const int64_t n = given ? (int64_t)given : routine_is_one_loop(routine) ? edge * edge : edge;
    const int64_t usual_k = routine_has_storage(routine, STORAGE_BAND) ? BAND : n;
    struct call call = {
        .op = model->call.op,
        .precision = model->call.precision,
        .m = asked->m ? (int64_t)asked->m : n,
        .n = n,
        .k = asked->k && !model->pack_only ? (int64_t)asked->k : usual_k,
        .nrhs = asked->k ? (int64_t)asked->k : 1,
        .kl = BAND,
        .ku = BAND,
        .channels = 32,
        .height = asked->m ? (int64_t)asked->m : n,
        .width = n,
        .kernel_h = 3,
        .kernel_w = 3,
        .pad_h = 1,
        .pad_w = 1,
        .kernel_count = SHRINK,
        .batch_count = images ? SHRINK : SHRINK * SHRINK,
    };

    if (model->family == FAMILY_AUXILIARY && !given) {
        call.m = edge * edge / NARROW_COLUMNS;
        call.n = NARROW_COLUMNS;
    }
    if (call.op == OP_ORMQR && !asked->k)
        call.k = call.m;
    for (const enum param *p = routine->params; *p; p++)
        if (param_is(*p, KIND_CHOICE))
            call_set_integer(&call, *p, call_integer(&model->call, *p));
    if (reduces)
        call.jobz = BLASD_NO_VECTORS;
    return problem_of(sample_from_model(&call), model->pack_only);
}

static blasd_status check_fits(const struct target_list *list, const struct probe *problem,
                               struct error *err)
{
    char name[PROBE_TEXT_SIZE];

    if (call_check(&problem->call, err))
        return err->status;
    probe_describe(problem, name);
    if (is_lapack(problem->call.op) && probe_has_empty_operand(problem))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s has an empty operand", name);
    for (int i = 0; i < MAX_OPERANDS; i++) {
        if (probe_bytes(problem, i) > list->device->max_alloc_bytes)
            return FAIL(err, BLASD_LIMIT, "%s is too large for %s", name, list->device->name);
    }
    return BLASD_OK;
}

/* The family's own bit or, for GEMM, those of the cores that the device has. */
static unsigned families_of(const struct target_list *list, struct cell cell)
{
    unsigned bits = 0;

    for (enum family_id f = 0; f < FAMILY_COUNT; f++) {
        const struct cell member = { f, cell.precision, cell.size };

        if (families[f]->source && cell_chooser(member).family == cell.family &&
            cell_exists(member, list->device))
            bits |= 1U << f;
    }
    return bits;
}

/* In a factorisation its own kernels have the most to gain, and in a spectral routine the
 * reduction. */
static double weight_of(enum family_id family, const struct probe *problem)
{
    const bool factorises = family == FAMILY_LU || family == FAMILY_CHOLESKY || family == FAMILY_QR;

    if (is_spectral(problem->call.op))
        return family == FAMILY_TWO_SIDED ? MAIN_WEIGHT : 1;
    return factorises || (family == FAMILY_GEMM && !is_lapack(problem->call.op)) ? MAIN_WEIGHT : 1;
}

/* The families in which the problem spends too little time to show their speed. */
static unsigned minor_families(const struct probe *problem, const struct launches *launches)
{
    /* gemv then only adds up symv's tiles, or makes the sums of the sign rule. */
    bool gemv_is_minor = is_spectral(problem->call.op);

    for (int i = 0; i < launches->count; i++)
        gemv_is_minor |= launches->at[i].cell.family == FAMILY_SYMV;
    return (problem->call.op != OP_GELS ? 1U << FAMILY_AUXILIARY : 0) |
           (gemv_is_minor ? 1U << FAMILY_GEMV : 0);
}

/* Gives the problem to each cell that it uses, among those of the wanted families. */
static void add_problem(struct target_list *list, const struct probe *problem, unsigned wanted,
                        double seconds)
{
    const int room = list->settings->observed ? MAX_OBSERVED_PROBLEMS : 1;
    struct launches launches = { 0 };

    add_natural_launches(&launches, list, problem);
    wanted &= ~minor_families(problem, &launches);
    for (int c = 0; c < CELL_COUNT; c++) {
        const struct cell cell = cell_at(c);
        const unsigned searched = uses_cell(&launches, cell) ? families_of(list, cell) & wanted : 0;
        struct target *t = list->targets;

        if (!searched)
            continue;
        while (t < list->targets + list->count && !same_cell(t->cell, cell))
            t++;
        list->count += t == list->targets + list->count;
        t->cell = cell;
        t->families |= searched;
        if (t->problem_count == room)
            continue;
        t->weight += seconds * weight_of(cell.family, problem);
        t->shares[t->problem_count] = seconds;
        t->problems[t->problem_count++] = *problem;
    }
}

static blasd_status add_sizes(struct target_list *list, const struct probe *model, unsigned wanted,
                              struct error *err)
{
    for (int size = SIZE_CLASS_COUNT - 1; size >= 0; size--) {
        const struct probe problem = resized(model, list->settings, size, list->device);

        if (check_fits(list, &problem, err))
            return err->status;
        add_problem(list, &problem, wanted, 1);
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

static blasd_status add_named(struct target_list *list, const char *word, enum precision precision,
                              struct error *err)
{
    for (enum op op = 0; op < OP_COUNT && word; op++) {
        struct probe model = { .call = sample_call(op, precision, 1) };

        /* All of a tall matrix's left vectors would not fit, and programs seldom ask for them. */
        if (is_svd(op))
            model.call.jobz = model.call.jobu = model.call.jobvt = BLASD_THIN_VECTORS;
        if (names_routine(word, op, precision) && add_sizes(list, &model, ~0U, err))
            return err->status;
    }
    for (enum family_id f = 0; f < FAMILY_COUNT; f++) {
        struct probe model;

        if (!(families_named(word) >> f & 1) || !families[f]->source ||
            !cell_exists((struct cell){ f, precision, SIZE_SMALL }, list->device))
            continue;
        model = probe_for_timing(f, precision, SIZE_SMALL, list->device);
        if (add_sizes(list, &model, 1U << f, err))
            return err->status;
    }
    return BLASD_OK;
}

static int compare_uses(const void *first, const void *second)
{
    const struct use *a = first, *b = second;

    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static unsigned families_wanted(const struct target_list *list, const json_t *names,
                                const struct call *call)
{
    unsigned wanted = json_array_size(names) ? 0 : ~0U;
    const json_t *name;
    size_t i;

    json_array_foreach(names, i, name) {
        const char *word = json_string_value(name);

        wanted |= names_routine(word, call->op, call->precision) ? ~0U : families_named(word);
    }
    return precision_in(call->precision, list->precisions) ? wanted : 0;
}

static void add_observed(struct target_list *list, const json_t *names,
                         const struct use observed[MAX_USES])
{
    struct use uses[MAX_USES];
    double total = 0;

    qsort(memcpy(uses, observed, sizeof uses), MAX_USES, sizeof *uses, compare_uses);
    for (const struct use *use = uses; use < uses + MAX_USES && use->seconds > 0; use++) {
        const struct probe problem = problem_of(use->call, false);
        const unsigned wanted = families_wanted(list, names, &use->call);
        struct error ignored;

        total += wanted ? use->seconds : 0;
        if (use->seconds >= LEAST_SHARE * total && !check_fits(list, &problem, &ignored))
            add_problem(list, &problem, wanted, use->seconds);
    }
}

/*
 * The search could pick any values for a kernel that no problem launches. So each of the family's
 * other kernels gets a problem too, made from a checking probe that launches it.
 */
static void add_companions(const struct target_list *list, struct target *t)
{
    static const struct tune_settings no_sizes;
    const struct cell cell = cell_kernel(t->cell, list->params);
    struct probe probes[MAX_PROBES];
    const int count = probes_for_checking(cell.family, cell.precision, probes);
    struct launches covered = { 0 };
    double own = 0, total;

    for (int i = 0; i < t->problem_count; i++) {
        add_natural_launches(&covered, list, &t->problems[i]);
        own += t->shares[i];
    }
    total = own;
    for (int i = 0; i < count && t->problem_count < MAX_PROBLEMS; i++) {
        /* A spectral routine spends too little of its time in these kernels to show their speed. */
        if (cell.family == FAMILY_AUXILIARY && is_spectral(probes[i].call.op))
            continue;

        const struct probe problem = resized(&probes[i], &no_sizes, cell.size, list->device);
        struct launches launches = { 0 };
        struct error ignored;
        bool needed = false;

        add_natural_launches(&launches, list, &problem);
        for (const struct launched *l = launches.at; l < launches.at + launches.count; l++)
            needed |= same_cell(l->cell, cell) && !has_kernel(&covered, l, true);
        if (!needed || check_fits(list, &problem, &ignored))
            continue;
        add_natural_launches(&covered, list, &problem);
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

blasd_status targets_choose(struct target_list *list, const json_t *names,
                            const struct use uses[MAX_USES], struct error *err)
{
    const size_t name_count = json_array_size(names);

    for (size_t i = 0; i < (name_count ? name_count : 1); i++) {
        const char *word = json_string_value(json_array_get(names, i));

        if (name_count && !(word && (names_any_routine(word) || families_named(word))))
            return FAIL(err, BLASD_INVALID_ARGUMENT, "there is no routine or kernel \"%.64s\"",
                        word ? word : "");
        for (enum precision p = 0; p < PREC_COUNT && !list->settings->observed; p++) {
            if (precision_in(p, list->precisions) && add_named(list, word, p, err))
                return err->status;
        }
    }
    if (list->settings->observed)
        add_observed(list, names, uses);
    if (list->count == 0)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "there is nothing to tune: %s %s",
                    list->device->name,
                    list->settings->observed ? "has served no such call since the daemon started"
                                             : "has no such kernel in that precision");
    for (int i = 0; i < list->count; i++)
        add_companions(list, &list->targets[i]);
    qsort(list->targets, (size_t)list->count, sizeof *list->targets, compare_targets);
    return BLASD_OK;
}
