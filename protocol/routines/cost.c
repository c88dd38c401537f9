/* A call's work: its size, its flops and its traffic. */
#include "protocol/routines/call.h"

#include "protocol/routines/terms.h"
#include "protocol/util/util.h"

/* The share of a reduction's reads that is charged. They go faster than the usual mix of traffic.
 */
static const double READ_SHARE = 0.7;

/* Of one item, if it is a batch. */
static double owned_elements(const struct footprint *f)
{
    const bool triangle = f->first_step != f->last_step;

    return f->access ? (double)f->rows * (double)f->cols * (triangle ? 0.5 : 1) : 0;
}

static double item_traffic(const struct footprint *f)
{
    return owned_elements(f) * (double)f->element * (f->access == ACCESS_UPDATE ? 2 : 1);
}

static struct footprint footprint_of_a(const struct call *call)
{
    return call_footprint(call, routine_operand(&routines[call->op], P_A));
}

double terms_of_vector(const struct call *call)
{
    return (double)call_dim(call, DIM_N);
}

double terms_of_matrix(const struct call *call)
{
    const struct footprint a = footprint_of_a(call);

    return owned_elements(&a);
}

double terms_of_product(const struct call *call)
{
    double terms = footprint_of_a(call).access ? 1 : 0;

    for (int i = 0; i < MAX_LOOPS; i++)
        terms *= (double)call_dim(call, routines[call->op].loops[i]);
    return terms;
}

int64_t call_size(const struct call *call)
{
    const struct routine *r = &routines[call->op];
    int64_t size = r->flags & BATCHED ? call->batch_count : 1;

    for (int i = 0; i < MAX_LOOPS; i++)
        size = saturated_product(size, call_dim(call, r->loops[i]));
    return size;
}

double call_flops(const struct call *call)
{
    const struct routine *r = &routines[call->op];
    const double items = r->flags & BATCHED ? (double)call->batch_count : 1;

    return r->flops * r->terms(call) * items * (precision_is_complex(call->precision) ? 4 : 1);
}

double call_traffic(const struct call *call)
{
    const int count = routine_operand_count(&routines[call->op]);
    double bytes = 0;

    for (int i = 0; i < count; i++) {
        const struct footprint f = call_footprint(call, i);

        bytes += item_traffic(&f) * (f.furthest > 0 ? (double)f.items : 1);
    }
    return bytes;
}

struct cost call_cost(const struct call *call)
{
    const struct routine *r = &routines[call->op];
    const int count = routine_operand_count(r);
    struct cost cost = { .flops = call_flops(call) };

    if (r->steps != DIM_ONE && cost.flops > 0)
        cost.steps = (double)call_dim(call, r->steps) * (r->step_length > 0 ? r->step_length : 1);
    if (r->reads)
        cost.bytes = READ_SHARE * r->reads(call) * (double)precision_size(call->precision);
    for (int i = 0; i < count; i++) {
        const struct footprint f = call_footprint(call, i);

        cost.bytes += item_traffic(&f) * (double)max64(f.items, 1);
        /* With an increment of 0, each update of the one element waits for the last. */
        if (f.access & ACCESS_WRITE && call_stride(call, i) == 0)
            cost.steps = (double)call_operand_shape(call, i).rows;
    }
    return cost;
}
