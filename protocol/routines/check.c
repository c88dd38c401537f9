/* The argument checks. Both sides run them, in the order of the reference BLAS. */
#include "protocol/routines/call.h"

#include "protocol/util/util.h"

/* Of an output with an increment of 0. They cannot run in parallel, and could take hours. */
enum { MAX_UPDATES_OF_ONE = 1 << 24 };

static bool is_transposition(enum param param)
{
    return param_is(param, KIND_CHOICE) && param_specs[param].rule.min == BLASD_NO_TRANS;
}

/* The text of the rule that the argument breaks, or NULL. Not for leading dimensions. */
static const char *broken_rule(const struct call *call, enum param param, int64_t value)
{
    const struct routine *r = &routines[call->op];
    const struct param_rule *rule = &param_specs[param].rule;

    if (param_is(param, KIND_INCREMENT))
        return value != 0 || r->flags & UNCHECKED_VECTORS ? NULL : "other than 0";
    if (r->complex_trans && precision_is_complex(call->precision) && is_transposition(param) &&
        value != BLASD_NO_TRANS && value != r->complex_trans)
        return r->complex_trans == BLASD_TRANS ? "BLASD_NO_TRANS or BLASD_TRANS"
                                               : "BLASD_NO_TRANS or BLASD_CONJ_TRANS";
    if (param == P_JOBZ && is_eigenproblem(call->op) && value != BLASD_NO_VECTORS &&
        value != BLASD_VECTORS)
        return "BLASD_NO_VECTORS or BLASD_VECTORS";
    if (value > rule->max)
        return rule->text_if_above ? rule->text_if_above : rule->text;
    if (value < rule->min && !(param == P_N && r->flags & UNCHECKED_VECTORS))
        return rule->text;
    return NULL;
}

static blasd_status check_integer(const struct call *call, enum param param, struct error *err)
{
    const long long value = call_integer(call, param);
    const char *rule;

    if (param_is(param, KIND_LEADING_DIMENSION)) {
        const long long least =
            call_least_leading_dimension(call, routine_operand(&routines[call->op], param));

        if (value < least)
            return FAIL(err, BLASD_INVALID_ARGUMENT, "is %lld; it must be at least %lld", value,
                        least);
    } else if ((rule = broken_rule(call, param, value))) {
        return FAIL(err, BLASD_INVALID_ARGUMENT, "is %lld; it must be %s", value, rule);
    }
    return BLASD_OK;
}

blasd_status call_blame(const struct call *call, enum param param, struct error *err)
{
    const struct routine *r = &routines[call->op];
    const struct error cause = *err;
    char name[ROUTINE_NAME_SIZE];

    routine_name(call->op, call->precision, name);
    return FAIL(err, BLASD_INVALID_ARGUMENT, "%s: %s (argument %d) %s", name,
                routine_param_name(r, param), routine_position(r, param), cause.text);
}

enum param call_check_arguments(const struct call *call, struct error *err)
{
    for (const enum param *p = routines[call->op].params; *p; p++)
        if (param_is(*p, KINDS_INTEGER) && check_integer(call, *p, err)) {
            call_blame(call, *p, err);
            return *p;
        }
    return P_END;
}

static blasd_status check_offsets(const struct call *call, enum param list, struct error *err)
{
    const struct offset_summary *summary = &call_list(call, list)->summary;

    if (summary->furthest <= MAX_EXTENT)
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT, "has %lld for item %lld; it must be from 0 to 2^56",
              (long long)summary->furthest, (long long)summary->furthest_item);
    return call_blame(call, list, err);
}

/* The results of a strided batch must follow one another, or else interleave their columns. */
static blasd_status check_strided_results(const struct call *call, const struct operand_spec *spec,
                                          const struct footprint *f, struct error *err)
{
    const long long span = (f->cols - 1) * f->pitch + f->rows;

    if (f->items <= 1 || f->offsets || f->item_step >= span ||
        (f->item_step >= f->rows && f->furthest + f->rows <= f->pitch))
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT, "is %lld, but each item of %s spans %lld elements",
              (long long)f->item_step, routine_param_name(&routines[call->op], spec->param), span);
    return call_blame(call, spec->item_stride, err);
}

/* Finding every overlap would take a sort. This finds offsets that are all 0, or far too close. */
static blasd_status check_listed_results(const struct call *call, const struct operand_spec *spec,
                                         const struct footprint *f, struct error *err)
{
    if (f->rows * f->cols <= footprint_extent(f) / f->element / f->items)
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT, "makes the results overlap");
    return call_blame(call, spec->offsets, err);
}

static blasd_status check_output(const struct call *call, int operand, const struct footprint *f,
                                 struct error *err)
{
    const struct operand_spec *spec = call_operand(call, operand);

    if (call_stride(call, operand) == 0 &&
        saturated_product(call_operand_shape(call, operand).rows, max64(call->batch_count, 1)) >
            MAX_UPDATES_OF_ONE) {
        error_set(err, BLASD_INVALID_ARGUMENT, "has an increment of 0, so n%s must be at most 2^24",
                  call->batch_count ? " times batch_count" : "");
        return call_blame(call, spec->param, err);
    }
    if (spec->item_stride)
        return check_strided_results(call, spec, f, err);
    return spec->offsets ? check_listed_results(call, spec, f, err) : BLASD_OK;
}

blasd_status call_check(const struct call *call, struct error *err)
{
    const struct routine *r = &routines[call->op];
    const int count = routine_operand_count(r);

    if (call_check_arguments(call, err) || (r->check && r->check(call, err)))
        return BLASD_INVALID_ARGUMENT;
    for (int i = 0; i < count; i++)
        if (r->operands[i].offsets && check_offsets(call, r->operands[i].offsets, err))
            return err->status;
    for (int i = 0; i < count; i++) {
        const struct footprint f = call_footprint(call, i);

        if (footprint_extent(&f) > MAX_EXTENT) {
            error_set(err, BLASD_INVALID_ARGUMENT, "would span more than 2^56 bytes");
            return call_blame(call, r->operands[i].param, err);
        }
        if (f.access & ACCESS_WRITE && check_output(call, i, &f, err))
            return err->status;
    }
    return BLASD_OK;
}
