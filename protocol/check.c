/* The argument checks. Both sides run them, in the order of the reference BLAS. */
#include "protocol/call.h"

#include "protocol/util.h"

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
    case P_TRANS:
    case P_TRANSA:
    case P_TRANSB:
        return transpose_rule(call, value);
    case P_INCX:
    case P_INCY:
        return value != 0 || level1 ? NULL : "other than 0";
    default:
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
    const struct error cause = *err;
    char name[ROUTINE_NAME_SIZE];

    routine_name(call->op, call->precision, name);
    return FAIL(err, BLASD_INVALID_ARGUMENT, "%s: %s (argument %d) %s", name, param_names[param],
                routine_position(&routines[call->op], param), cause.text);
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

blasd_status call_check(const struct call *call, struct error *err)
{
    if (call_check_arguments(call, err))
        return BLASD_INVALID_ARGUMENT;
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        const struct footprint f = call_footprint(call, i);

        if (footprint_extent(&f) > MAX_EXTENT) {
            error_set(err, BLASD_INVALID_ARGUMENT, "would span more than 2^56 bytes");
            return call_blame(call, P_A + i, err);
        }
    }
    return BLASD_OK;
}
