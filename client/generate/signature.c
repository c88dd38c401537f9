/* How the C API passes a routine's parameters. */
#include "client/generate/generate.h"

bool signature_next(struct signature *s)
{
    int next = s->routine ? (int)(s->op * PREC_COUNT + s->precision) + 1 : 0;

    for (; next < OP_COUNT * PREC_COUNT; next++) {
        s->op = next / PREC_COUNT;
        s->precision = next % PREC_COUNT;
        s->routine = &routines[s->op];
        if (precision_in(s->precision, s->routine->precisions)) {
            routine_name(s->op, s->precision, s->name);
            return true;
        }
    }
    s->routine = NULL;
    return false;
}

static const char *real_type(const struct signature *s)
{
    return precision_is_double(s->precision) ? "double" : "float";
}

static const char *result_type(const struct signature *s)
{
    const enum element element = s->routine->operands[OPERAND_RESULT].element;

    if (element == ELEMENT_SAME && precision_is_complex(s->precision))
        return "void";
    if (element == ELEMENT_INDEX)
        return "int64_t";
    return element == ELEMENT_DOUBLE ? "double" : real_type(s);
}

bool signature_by_address(const struct signature *s, enum param p)
{
    return param_is_operand(p) || param_is_list(p) || p == P_ROTATION ||
           routine_scalar_is_complex(s->routine, s->precision, p);
}

/* The C API's types are "blasd_" and these. */
static const char *const choice_kinds[P_COUNT] = {
    [P_LAYOUT] = "layout",    [P_SIDE] = "side",        [P_UPLO] = "uplo",
    [P_DIAG] = "diag",        [P_TRANS] = "transpose",  [P_TRANSA] = "transpose",
    [P_TRANSB] = "transpose", [P_MODE] = "kernel_mode",
};

static const char *element_type(const struct signature *s, enum param p)
{
    if (param_is_integer(p) || (param_is_list(p) && p >= P_A_OFFSETS))
        return "int64_t";
    if (p == P_RESULT)
        return result_type(s);
    if (param_is_operand(p) ? precision_is_complex(s->precision)
                            : routine_scalar_is_complex(s->routine, s->precision, p))
        return "void";
    return param_is_operand(p) && s->precision == PREC_H ? "uint16_t" : real_type(s);
}

void print_parameters(const struct signature *s)
{
    FOR_EACH_IN(p, s) {
        const bool written =
            param_is_operand(*p) && s->routine->operands[*p - P_A].access & ACCESS_WRITE;

        printf("%s", p == s->routine->params ? "" : ", ");
        if (param_is_choice(*p))
            printf("blasd_%s ", choice_kinds[*p]);
        else if (signature_by_address(s, *p))
            printf("%s%s *", written ? "" : "const ", element_type(s, *p));
        else
            printf("%s ", element_type(s, *p));
        printf("%s", routine_param_name(s->routine, *p));
    }
}

void print_call(const struct signature *s)
{
    printf("{ .op = %d, .precision = %d", s->op, s->precision);
    FOR_EACH_IN(p, s) {
        if (param_is_integer(*p))
            printf(", .%s = %s", param_names[*p], param_names[*p]);
        else if (!signature_by_address(s, *p))
            printf(", .scalar[%d].re = %s", *p - P_ALPHA, param_names[*p]);
    }
    printf(" }");
}

void print_operands(const struct signature *s)
{
    printf("{ ");
    FOR_EACH_IN(p, s) {
        if (param_is_operand(*p))
            printf("[%d] = (void *)%s, ", *p - P_A, routine_param_name(s->routine, *p));
    }
    printf("}");
}
