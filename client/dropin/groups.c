/*
 * The arguments are GEMM's, then the number of groups and their sizes. An operand is an array with
 * a pointer for each product. The other parameters but the layout are arrays with a value for each
 * group. A large group is routed as one batch; small ones in a row go to the host together.
 */
#include "client/dropin/groups.h"

#include <sys/mman.h>

#include "client/dropin/route.h"
#include "client/dropin/settings.h"
#include "client/dropin/values.h"

enum { OPERANDS = 3 };

struct groups {
    struct binding *binding;
    struct frame *frame;
    bool cblas, wide;
    struct arguments arguments;
    int word_of[P_COUNT], count_word, sizes_word;
    int64_t count, products;
    int64_t *offsets; /* a mapping, with room for OPERANDS lists of all the products */
};

/* Consecutive groups, or a part of one. */
struct span {
    int64_t group, groups, product, products;
};

static size_t bytes_per_value(const struct groups *g, enum param p)
{
    if (param_is(p, KIND_OPERAND))
        return sizeof(void *);
    if (param_is(p, KIND_CHOICE))
        return g->cblas ? sizeof(int) : 1;
    return param_is(p, KINDS_INTEGER) ? (g->wide ? 8 : 4)
                                      : precision_size(g->binding->symbol->precision);
}

static void *value_address(const struct groups *g, enum param p, struct span span)
{
    return (char *)g->arguments.words[g->word_of[p]].pointer +
           (param_is(p, KIND_OPERAND) ? span.product : span.group) * bytes_per_value(g, p);
}

static int64_t group_size(const struct groups *g, int64_t group)
{
    return integer_at(g->arguments.words[g->sizes_word].pointer, group, g->wide);
}

/* Of the span's first group. A single product is a plain GEMM, which is staged in panels. */
static struct call call_of(const struct groups *g, struct span span)
{
    struct call call = {
        .op = span.products == 1 ? OP_GEMM : OP_GEMM_STRIDED_BATCHED,
        .precision = g->binding->symbol->precision,
        .layout = g->cblas ? integer_in(g->arguments.words[0], false) : BLASD_COL_MAJOR,
        .batch_count = span.products == 1 ? 0 : span.products,
    };

    for (const enum param *p = routines[OP_GEMM].params + 1; *p; p++) {
        const void *value = value_address(g, *p, span);

        if (param_is(*p, KIND_CHOICE) && !g->cblas)
            call_set_integer(&call, *p, choice_in_fortran(*p, *(const char *)value));
        else if (param_is(*p, KINDS_INTEGER))
            call_set_integer(&call, *p,
                             integer_at(value, 0, g->wide && !param_is(*p, KIND_CHOICE)));
        else if (!param_is(*p, KIND_OPERAND))
            call_load(&call, *p, value);
    }
    return call;
}

static struct span whole_group(const struct groups *g, int64_t group, int64_t first_product)
{
    return (struct span){ group, 1, first_product, group_size(g, group) };
}

/* Turns the pointers into offsets from the lowest. Fails unless those are whole elements. */
static bool locate_operands(const struct groups *g, struct span span, struct route *r)
{
    const int64_t element = precision_size(r->call.precision);

    for (int i = 0; i < OPERANDS; i++) {
        const struct operand_spec *spec = call_operand(&r->call, i);
        char *const *pointers = value_address(g, spec->param, span), *lowest = pointers[0];
        int64_t *const offsets = g->offsets + i * span.products;
        int64_t bits = 0;

        for (int64_t j = 0; j < span.products; j++)
            lowest = (uintptr_t)pointers[j] < (uintptr_t)lowest ? pointers[j] : lowest;
        for (int64_t j = 0; j < span.products; j++) {
            const int64_t bytes = (int64_t)((uintptr_t)pointers[j] - (uintptr_t)lowest);

            bits |= bytes;
            offsets[j] = bytes / element;
        }
        if (bits % element != 0)
            return false;
        r->operands[i] = lowest;
        if (bits != 0 ||
            (spec->access & ACCESS_WRITE && span.products > 1)) /* else its stride is 0 */
            call_load(&r->call, spec->offsets, offsets);
    }
    return true;
}

static void run_span(const struct groups *g, struct span span, const char *host_reason)
{
    struct route r = { g->binding, g->frame, g->arguments, call_of(g, span),
                       .host_reason = host_reason };
    union word *const words = r.arguments.words;

    for (const enum param *p = routines[OP_GEMM].params + 1; *p; p++)
        words[g->word_of[*p]].pointer = value_address(g, *p, span);
    words[g->count_word] =
        g->cblas ? (union word){ span.groups } : (union word){ .pointer = &span.groups };
    words[g->sizes_word].pointer =
        span.groups == 1 ? (char *)&span.products
                         : (char *)words[g->sizes_word].pointer + span.group * (g->wide ? 8 : 4);
    if (host_reason || locate_operands(g, span, &r)) {
        route_run(&r);
        return;
    }
    for (int64_t i = 0; i < span.products; i++)
        run_span(g, (struct span){ span.group, 1, span.product + i, 1 }, NULL);
}

static bool stays_on_host(const struct groups *g, struct span span, enum mode mode)
{
    const struct call call = call_of(g, span);

    return mode == MODE_OFF || (mode == MODE_AUTO && route_host_reason(&call));
}

static void run_all(const struct groups *g)
{
    const enum mode mode = settings()->mode;
    struct span small = { 0 };

    for (int64_t i = 0; i < g->count; i++) {
        const struct span group = whole_group(g, i, small.product + small.products);

        if (stays_on_host(g, group, mode)) {
            small.groups++;
            small.products += group.products;
            continue;
        }
        if (small.products > 0)
            run_span(g, small, "small");
        if (group.products > 0)
            run_span(g, group, NULL);
        small = (struct span){ .group = i + 1, .product = group.product + group.products };
    }
    if (small.products > 0)
        run_span(g, small, "small");
}

/* Whether all the groups are valid, and there is more to do than jump to the host. */
static bool needs_routing(struct groups *g)
{
    const enum mode mode = settings()->mode;
    bool needed = settings_threshold() == 0;
    struct error ignored;

    for (int64_t i = 0; i < g->count; i++) {
        const struct span group = whole_group(g, i, g->products);
        const struct call call = call_of(g, group);

        if (call_check_arguments(&call, &ignored))
            return false;
        g->products += group.products;
        needed |= !stays_on_host(g, group, mode);
    }
    return needed && g->products > 0 && g->products <= MAX_BATCH;
}

void *route_groups(struct binding *binding, struct frame *frame)
{
    struct groups g = { binding, frame, binding->symbol->cblas, binding->wide };
    int words = g.cblas;
    size_t bytes;
    void *offsets;

    for (const enum param *p = routines[OP_GEMM].params + 1; *p; p++)
        g.word_of[*p] = words++;
    g.count_word = words++;
    g.sizes_word = words++;
    arguments_copy(&g.arguments, frame, words);
    g.count = value_of(P_BATCH_COUNT, g.arguments.words[g.count_word], g.cblas, g.wide);
    if (!needs_routing(&g))
        return binding->function;
    bytes = OPERANDS * (size_t)g.products * sizeof *g.offsets;
    offsets = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (offsets == MAP_FAILED)
        return binding->function;
    g.offsets = offsets;
    run_all(&g);
    munmap(offsets, bytes);
    return NULL;
}
