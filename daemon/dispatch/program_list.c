#include "daemon/dispatch/program_list.h"

#include <stdatomic.h>
#include <string.h>

#include "daemon/util/log.h"
#include "protocol/util/util.h"

bool program_list_has(const struct program_list *list, const struct program_key *key)
{
    for (int i = 0; i < list->count; i++)
        if (memcmp(&list->keys[i], key, sizeof *key) == 0)
            return true;
    return false;
}

static void add(struct program_list *list, const struct program_key *key)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;

    if (program_list_has(list, key))
        return;
    if (list->count < MAX_LISTED_PROGRAMS)
        list->keys[list->count++] = *key;
    else if (!atomic_flag_test_and_set(&warned))
        log_line("more than %d programs are needed; the rest are not prepared in advance",
                 MAX_LISTED_PROGRAMS);
}

void program_list_add(struct program_list *list, const struct plan *plan)
{
    for (int i = 0; i < plan->key_count; i++)
        add(list, &plan->keys[i]);
}

void program_list_merge(struct program_list *list, const struct program_list *other)
{
    for (int i = 0; i < other->count; i++)
        add(list, &other->keys[i]);
}

/*
 * Each bit of `choices` changes one of the arguments that can select another program. Returns false
 * if there are more bits than the routine has such arguments.
 */
static bool vary(struct call *call, unsigned choices)
{
    const struct routine *r = &routines[call->op];
    const int64_t trans = r->complex_trans ? r->complex_trans : BLASD_TRANS;
    const struct {
        enum param param;
        int64_t value;
    } changes[] = {
        { P_TRANS, trans },      { P_TRANSA, trans },           { P_TRANSB, trans },
        { P_SIDE, BLASD_RIGHT }, { P_LAYOUT, BLASD_ROW_MAJOR },
    };

    for (size_t i = 0; i < COUNT(changes); i++) {
        if (!routine_position(r, changes[i].param))
            continue;
        if (choices & 1)
            call_set_integer(call, changes[i].param, changes[i].value);
        choices >>= 1;
    }
    return choices == 0;
}

static bool add_call(const struct device_info *device, const struct params *params,
                     const struct call *call, struct program_list *out)
{
    static const int64_t offsets[MAX_OPERANDS];
    struct error ignored;
    struct plan plan;

    if (plan_call(&plan, call, offsets, device, params, &ignored))
        return false;
    program_list_add(out, &plan);
    plan_release(&plan);
    return true;
}

static void add_variants(const struct device_info *device, const struct params *params,
                         struct call sample, struct program_list *out)
{
    for (unsigned choices = 0;; choices++) {
        struct call call = sample;

        if (!vary(&call, choices) || !add_call(device, params, &call, out))
            return;
    }
}

/* Orders of samples. A WIDE side of a batch's items fills a tile, and a NARROW one at most half. */
enum { WIDE = 256, NARROW = 8 };

enum call_kind {
    PLAIN_PRODUCTS,
    PRODUCTS,
    LEVEL_3,
    FACTORISATIONS,
    SPECTRAL,
    LEVEL_2,
    BATCHES,
    LEVEL_1
};

/* The drop-in's calls, the commonest first. Samples of odd orders have misaligned columns. */
static const struct call_group {
    enum call_kind kind;
    const char *precisions;
    bool odd;
} call_groups[] = {
    { PLAIN_PRODUCTS, "d" },   { PRODUCTS, "d" },        { PLAIN_PRODUCTS, "szc" },
    { PRODUCTS, "d", true },   { LEVEL_3, "d" },         { FACTORISATIONS, "d" },
    { SPECTRAL, "d" },         { PRODUCTS, "s" },        { PRODUCTS, "s", true },
    { LEVEL_3, "s" },          { FACTORISATIONS, "s" },  { SPECTRAL, "s" },
    { LEVEL_2, "ds" },         { PRODUCTS, "zc" },       { PRODUCTS, "c", true },
    { LEVEL_3, "zc" },         { FACTORISATIONS, "zc" }, { SPECTRAL, "zc" },
    { LEVEL_3, "dszc", true }, { LEVEL_2, "zc" },        { BATCHES, "dszc" },
    { BATCHES, "dszc", true }, { LEVEL_1, "dszc" },
};

/*
 * Gives every size class the values of one: `core` for GEMM's cores and `other` for the other
 * families. A sample of any size then needs the programs of those classes, whichever class the
 * scheduler would have chosen for it.
 */
static void force_classes(const struct params *params, enum precision precision,
                          enum size_class core, enum size_class other, struct params *out)
{
    for (enum family_id f = 0; f < FAMILY_COUNT; f++) {
        const bool is_core = f == FAMILY_GEMM || f == FAMILY_GEMM_TILED || family_is_specialised(f);

        for (int size = 0; size < SIZE_CLASS_COUNT; size++)
            out->tuning[f][precision][size] = params->tuning[f][precision][is_core ? core : other];
    }
}

/* A batch gets smaller tiles if its items are narrow in either direction. */
static void add_batches(const struct device_info *device, const struct params *params,
                        enum precision precision, bool odd, struct program_list *out)
{
    for (int wide = 0; wide < 4; wide++) {
        struct call call = sample_call(OP_GEMM_STRIDED_BATCHED, precision, WIDE - odd);

        call.batch_count = 2;
        call.m = (wide & 1 ? WIDE : NARROW) - odd;
        call.n = (wide & 2 ? WIDE : NARROW) - odd;
        add_variants(device, params, call, out);
    }
}

/* LAPACK's other routines need only the programs of these samples, and those of the BLAS. */
static void add_factorisations(const struct device_info *device, const struct params *params,
                               enum precision precision, struct program_list *out)
{
    static const enum op ops[] = { OP_GETRF, OP_POTRF, OP_GEQRF };

    for (size_t i = 0; i < COUNT(ops); i++) {
        const struct call call = sample_call(ops[i], precision, 1);

        add_call(device, params, &call, out);
    }
}

static void add_spectral(const struct device_info *device, const struct params *params,
                         enum precision precision, struct program_list *out)
{
    static const enum op ops[] = { OP_SYEVD, OP_GESDD };

    for (size_t i = 0; i < COUNT(ops); i++)
        add_variants(device, params, sample_call(ops[i], precision, NARROW), out);
}

static void add_group(const struct device_info *device, const struct params *params,
                      const struct call_group *group, enum precision precision,
                      struct program_list *out)
{
    const int loops = group->kind == LEVEL_3 ? MAX_LOOPS : group->kind == LEVEL_2 ? 2 : 1;
    const int64_t order = WIDE - group->odd;
    struct call product = sample_call(OP_GEMM, precision, order);

    switch (group->kind) {
    case PLAIN_PRODUCTS:
        add_call(device, params, &product, out);
        product.alpha.re = 0; /* for the program that also adds up the slices of a deep product */
        add_call(device, params, &product, out);
        break;
    case PRODUCTS:
        add_variants(device, params, product, out);
        break;
    case FACTORISATIONS:
        add_factorisations(device, params, precision, out);
        break;
    case SPECTRAL:
        add_spectral(device, params, precision, out);
        break;
    case BATCHES:
        add_batches(device, params, precision, group->odd, out);
        break;
    default:
        for (enum op op = 0; op < OP_COUNT; op++)
            if (routine_is_standard(&routines[op], precision) &&
                routine_loop_count(&routines[op]) == loops)
                add_variants(device, params, sample_call(op, precision, order), out);
    }
}

static void add_group_in_each_class(const struct device_info *device, const struct params *params,
                                    const struct call_group *group, enum precision precision,
                                    struct program_list *out)
{
    struct params forced = *params;

    /* A product's operands, which its core may have copied, need not be in the product's class. */
    const int shifts = group->kind == PRODUCTS ? SIZE_CLASS_COUNT : 1;

    for (int shift = 0; shift < shifts; shift++) {
        for (int size = SIZE_CLASS_COUNT - 1; size >= 0; size--) {
            force_classes(params, precision, size, (size + shift) % SIZE_CLASS_COUNT, &forced);
            add_group(device, &forced, group, precision, out);
        }
    }
}

void list_programs(const struct device_info *device, const struct params *params, int least_loops,
                   struct program_list *out)
{
    /* Each size class, with aligned columns and without, and a call within one tile. */
    static const int64_t sizes[] = { 2048, 1024, 512, 2049, 1025, 513, 4, 3 };
    static const enum precision precisions[PREC_COUNT] = { PREC_D, PREC_S, PREC_Z, PREC_C, PREC_H };

    out->count = 0;
    for (size_t s = 0; s < COUNT(sizes); s++)
        for (size_t p = 0; p < COUNT(precisions); p++)
            for (int op = OP_COUNT - 1; op >= 0; op--)
                if (routine_loop_count(&routines[op]) >= least_loops &&
                    precision_in(precisions[p], routines[op].precisions) &&
                    !(routines[op].flags & (BATCHED | LAPACK))) /* mostly the same programs */
                    add_variants(device, params, sample_call(op, precisions[p], sizes[s]), out);
    for (size_t p = 0; p < COUNT(precisions); p++)
        for (enum call_kind kind = FACTORISATIONS;
             kind <= SPECTRAL && precision_in(precisions[p], PRECS_STANDARD); kind++)
            add_group_in_each_class(device, params, &(struct call_group){ kind }, precisions[p],
                                    out);
}

void list_dropin_programs(const struct device_info *device, const struct params *params,
                          struct program_list *out)
{
    out->count = 0;
    for (const struct call_group *g = call_groups; g < call_groups + COUNT(call_groups); g++)
        for (const char *letter = g->precisions; *letter; letter++)
            for (enum precision p = 0; p < PREC_COUNT; p++)
                /* The drop-in keeps single precision from a device that flushes denormals. */
                if (*precision_name(p) == *letter &&
                    (precision_is_double(p) || !device->flushes_denormals))
                    add_group_in_each_class(device, params, g, p, out);
}
