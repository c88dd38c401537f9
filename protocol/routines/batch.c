/* Reading a batch's lists, which may lie at any alignment within a frame. */
#include "protocol/routines/call.h"

int64_t call_list_element(const struct call *call, enum param list)
{
    return param_is(list, KIND_OFFSET_LIST) ? (int64_t)sizeof(int64_t)
                                            : precision_size(precision_widened(call->precision));
}

static const char *list_at(const struct call *call, enum param list, int64_t item)
{
    return (const char *)call_list(call, list)->values + item * call_list_element(call, list);
}

struct scalar call_item_scalar(const struct call *call, enum param list, int64_t item)
{
    union {
        double wide[2];
        float narrow[2];
    } aligned;

    memcpy(&aligned, list_at(call, list, item), (size_t)call_list_element(call, list));
    return scalar_load(precision_widened(call->precision), &aligned, 0);
}

void call_forget_lists(struct call *call)
{
    for (const enum param *p = routines[call->op].params; *p; p++)
        if (param_is(*p, KINDS_LIST))
            call_edit_list(call, *p)->values = NULL;
}

void summary_add(struct offset_summary *summary, int64_t item, int64_t offset)
{
    summary->bits |= (uint64_t)offset;
    if ((uint64_t)offset > summary->furthest) {
        summary->furthest = (uint64_t)offset;
        summary->furthest_item = item;
    }
}

int64_t footprint_item(const struct footprint *f, int64_t item)
{
    int64_t offset;

    if (!f->offsets)
        return item * f->item_step;
    memcpy(&offset, (const char *)f->offsets + item * (int64_t)sizeof offset, sizeof offset);
    return offset;
}
