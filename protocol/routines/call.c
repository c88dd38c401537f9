#include "protocol/routines/call.h"

#include <stdio.h>

#include "protocol/util/util.h"

static void load_list(struct call *call, enum param param, const void *address)
{
    const struct footprint listed = { .offsets = address };
    struct list *list = call_edit_list(call, param);
    struct offset_summary summary = { 0 };

    list->values = address;
    if (!param_is(param, KIND_OFFSET_LIST) || call->batch_count > MAX_BATCH)
        return;
    for (int64_t i = 0; address && i < call->batch_count; i++)
        summary_add(&summary, i, footprint_item(&listed, i));
    list->summary = summary;
}

void call_load(struct call *call, enum param param, const void *address)
{
    const bool pair = routine_scalar_is_complex(&routines[call->op], call->precision, param);
    const enum precision precision = pair ? call->precision : precision_real(call->precision);

    if (param_is(param, KINDS_LIST))
        load_list(call, param, address);
    else if (param_is(param, KIND_SCALAR))
        call_set_scalar(call, param, scalar_load(precision, address, 0));
    else
        for (size_t i = 0; i < COUNT(call->rotation); i++)
            call->rotation[i] = scalar_load(precision, address, (int64_t)i).re;
}

bool call_conjugates(const struct call *call, int operand)
{
    const enum param trans = call_operand(call, operand)->trans;

    return trans && call_integer(call, trans) == BLASD_CONJ_TRANS;
}

bool call_same_shape(const struct call *a, const struct call *b)
{
    if (a->op != b->op || a->precision != b->precision)
        return false;
    for (const enum param *p = routines[a->op].params; *p; p++)
        if (param_is(*p, KINDS_SHAPE) && call_integer(a, *p) != call_integer(b, *p))
            return false;
    return true;
}

void call_describe(const struct call *call, char *text, size_t size)
{
    char name[ROUTINE_NAME_SIZE];
    size_t used;

    routine_name(call->op, call->precision, name);
    used = (size_t)snprintf(text, size, "%s", name);
    for (const enum param *p = routines[call->op].params; *p && used < size; p++)
        if (param_is(*p, KIND_SIZE))
            used += (size_t)snprintf(text + used, size - used, " %s=%lld", param_name(*p),
                                     (long long)call_integer(call, *p));
}
