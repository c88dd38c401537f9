/* The argument checks. Both sides run them, in the order of the reference BLAS. */
#include "protocol/call.h"

#include "protocol/util.h"

enum { MAX_UPDATES_OF_ONE = 1 << 24 };

static bool either(int64_t value, int64_t a, int64_t b)
{
    return value == a || value == b;
}

/* Each of these returns the rule that the argument breaks, or NULL. */

static const char *transpose_rule(const struct call *call, int64_t value)
{
    const enum form result = routines[call->op].operands[OPERAND_C].form;

    if (result == FORM_HERMITIAN)
        return either(value, BLASD_NO_TRANS, BLASD_CONJ_TRANS)
                   ? NULL
                   : "BLASD_NO_TRANS or BLASD_CONJ_TRANS";
    if (result == FORM_SYMMETRIC && precision_is_complex(call->precision))
        return either(value, BLASD_NO_TRANS, BLASD_TRANS) ? NULL : "BLASD_NO_TRANS or BLASD_TRANS";
    return value >= BLASD_NO_TRANS && value <= BLASD_CONJ_TRANS
               ? NULL
               : "BLASD_NO_TRANS, BLASD_TRANS or BLASD_CONJ_TRANS";
}

static const char *simple_rule(const struct call *call, enum param param)
{
    const bool level1 = routines[call->op].level == 1;
    const int64_t value = call->integer[param];

    switch (param) {
    case P_LAYOUT:
        return either(value, BLASD_ROW_MAJOR, BLASD_COL_MAJOR)
                   ? NULL
                   : "BLASD_ROW_MAJOR or BLASD_COL_MAJOR";
    case P_SIDE:
        return either(value, BLASD_LEFT, BLASD_RIGHT) ? NULL : "BLASD_LEFT or BLASD_RIGHT";
    case P_UPLO:
        return either(value, BLASD_UPPER, BLASD_LOWER) ? NULL : "BLASD_UPPER or BLASD_LOWER";
    case P_DIAG:
        return either(value, BLASD_NON_UNIT, BLASD_UNIT) ? NULL : "BLASD_NON_UNIT or BLASD_UNIT";
    case P_MODE:
        return either(value, BLASD_CROSS_CORRELATION, BLASD_CONVOLUTION)
                   ? NULL
                   : "BLASD_CROSS_CORRELATION or BLASD_CONVOLUTION";
    case P_TRANS:
    case P_TRANSA:
    case P_TRANSB:
        return transpose_rule(call, value);
    case P_INCX:
    case P_INCY:
    case P_INCZ:
        return value != 0 || level1 ? NULL : "other than 0";
    case P_PAD_H:
    case P_PAD_W:
    case P_KERNEL_COUNT:
        return value >= 0 && value <= MAX_IMAGE_SIZE ? NULL : "from 0 to 2^29";
    case P_BATCH_COUNT:
        return value >= 0 && value <= MAX_BATCH ? NULL : "from 0 to 2^31 - 1";
    default:
        if (param >= P_CHANNELS && param <= P_DILATION_W)
            return value >= 1 && value <= MAX_IMAGE_SIZE ? NULL : "from 1 to 2^29";
        if (value > MAX_SIZE)
            return "at most 2^40";
        return value >= 0 || level1 ? NULL : "at least 0";
    }
}

int64_t call_least_leading_dimension(const struct call *call, enum operand operand)
{
    const struct stored_matrix s = call_stored_matrix(call, operand);

    if (routines[call->op].operands[operand].storage == STORAGE_BAND)
        return s.below + s.above + 1;
    return max64(s.rows, 1);
}

static blasd_status check_integer(const struct call *call, enum param param, struct error *err)
{
    const long long value = call->integer[param];
    const char *rule;

    if (param >= P_LDA && param <= P_LDC) {
        const long long least = call_least_leading_dimension(call, param - P_LDA);

        if (value < least)
            return FAIL(err, BLASD_INVALID_ARGUMENT, "is %lld; it must be at least %lld", value,
                        least);
    } else if ((rule = simple_rule(call, param))) {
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
        if (param_is_integer(*p) && check_integer(call, *p, err)) {
            call_blame(call, *p, err);
            return *p;
        }
    return P_END;
}

static blasd_status check_kernel_fits(const struct call *call, enum param axis, struct error *err)
{
    const enum param kernel = P_KERNEL_H + (axis - P_HEIGHT);
    const enum param dilation = P_DILATION_H + (axis - P_HEIGHT), pad = P_PAD_H + (axis - P_HEIGHT);
    const long long taps = call->integer[kernel], gap = call->integer[dilation];
    const long long size = call->integer[axis], margin = call->integer[pad];

    if (call_positions(call, axis) > 0)
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT,
              "is %lld, which with %s %lld spans %lld pixels, but %s + 2 %s is only %lld", taps,
              param_names[dilation], gap, gap * (taps - 1) + 1, param_names[axis], param_names[pad],
              size + 2 * margin);
    return call_blame(call, kernel, err);
}

static blasd_status check_offsets(const struct call *call, enum param list, struct error *err)
{
    const struct offset_summary *summary = &call->summaries[list - P_A_OFFSETS];

    if (summary->furthest <= MAX_EXTENT)
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT, "has %lld for item %lld; it must be from 0 to 2^56",
              (long long)summary->furthest, (long long)summary->furthest_item);
    return call_blame(call, list, err);
}

/* The results of a strided batch follow one another, or else their runs take turns. */
static blasd_status check_results_apart(const struct call *call, struct error *err)
{
    const struct footprint c = call_footprint(call, OPERAND_C);
    const long long span = (c.cols - 1) * c.pitch + c.rows;

    if (c.items <= 1 || c.offsets || c.item_step >= span ||
        (c.item_step >= c.rows && c.furthest + c.rows <= c.pitch))
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT, "is %lld, but each item of c spans %lld elements",
              (long long)c.item_step, span);
    return call_blame(call, P_STRIDE_C, err);
}

/* Finding every overlap would take a sort. This finds offsets that are all 0, or far too close. */
static blasd_status check_results_fit(const struct call *call, struct error *err)
{
    const enum operand output = call_output(call);
    const struct footprint f = call_footprint(call, output);

    if (!f.access || f.rows * f.cols <= footprint_extent(&f) / f.element / f.items)
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT, "makes the results overlap");
    return call_blame(call, P_A_OFFSETS + output, err);
}

/* Its updates run one after another, and would otherwise hold a device for hours. */
static blasd_status check_repeated_output(const struct call *call, enum operand operand,
                                          struct error *err)
{
    const struct operand_spec *spec = &routines[call->op].operands[operand];

    if (spec->storage != STORAGE_VECTOR || !(spec->access & ACCESS_WRITE) ||
        call->integer[P_LDA + operand] != 0 ||
        saturated_product(max64(call->n, 0), max64(call->batch_count, 1)) <= MAX_UPDATES_OF_ONE)
        return BLASD_OK;
    error_set(err, BLASD_INVALID_ARGUMENT, "has an increment of 0, so n%s must be at most 2^24",
              call->batch_count ? " times batch_count" : "");
    return call_blame(call, P_A + operand, err);
}

blasd_status call_check(const struct call *call, struct error *err)
{
    if (call_check_arguments(call, err))
        return BLASD_INVALID_ARGUMENT;
    if (call->mode &&
        (check_kernel_fits(call, P_HEIGHT, err) || check_kernel_fits(call, P_WIDTH, err)))
        return err->status;
    for (enum param list = P_A_OFFSETS; list < P_A; list++)
        if (check_offsets(call, list, err))
            return err->status;
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        const struct footprint f = call_footprint(call, i);

        if (footprint_extent(&f) > MAX_EXTENT) {
            error_set(err, BLASD_INVALID_ARGUMENT, "would span more than 2^56 bytes");
            return call_blame(call, P_A + i, err);
        }
        if (f.access != ACCESS_NONE && check_repeated_output(call, i, err))
            return err->status;
    }
    if (routines[call->op].flags & LISTED)
        return check_results_fit(call, err);
    return call->op == OP_GEMM_STRIDED_BATCHED ? check_results_apart(call, err) : BLASD_OK;
}
