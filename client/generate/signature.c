/* How each calling convention passes a routine's parameters. */
#include "client/generate/generate.h"

bool signature_next(struct signature *s)
{
    int next = s->routine ? (int)(s->op * PREC_COUNT + s->precision) + 1 : 0;

    for (; next < OP_COUNT * PREC_COUNT; next++) {
        s->op = next / PREC_COUNT;
        s->precision = next % PREC_COUNT;
        s->routine = &routines[s->op];
        if (s->convention == C_API ? precision_in(s->precision, s->routine->precisions)
                                   : routine_is_standard(s->routine, s->precision)) {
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

static bool has_complex_result(const struct signature *s)
{
    return precision_is_complex(s->precision) &&
           s->routine->operands[OPERAND_RESULT].element == ELEMENT_SAME;
}

const char *signature_result(const struct signature *s)
{
    const struct operand_spec *result = &s->routine->operands[OPERAND_RESULT];

    if (result->access == ACCESS_NONE)
        return NULL;
    if (has_complex_result(s))
        return precision_is_double(s->precision) ? "double _Complex" : "float _Complex";
    if (result->element == ELEMENT_INDEX)
        return "int64_t";
    return result->element == ELEMENT_DOUBLE ? "double" : real_type(s);
}

bool signature_has(const struct signature *s, enum param p)
{
    if (!routine_position(s->routine, p))
        return false;
    if (p == P_RESULT)
        return s->convention == C_API || (s->convention == CBLAS && has_complex_result(s));
    return p != P_LAYOUT || s->convention != FORTRAN;
}

bool signature_by_address(const struct signature *s, enum param p)
{
    return s->convention == FORTRAN || param_is_operand(p) || param_is_list(p) || p == P_ROTATION ||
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
    if (param_is_choice(p))
        return s->convention == FORTRAN ? "char" : "int";
    if (param_is_integer(p) || (param_is_list(p) && p >= P_A_OFFSETS))
        return s->integer;
    if (p == P_RESULT)
        return has_complex_result(s) ? "void" : signature_result(s);
    if (param_is_operand(p) ? precision_is_complex(s->precision)
                            : routine_scalar_is_complex(s->routine, s->precision, p))
        return "void";
    return param_is_operand(p) && s->precision == PREC_H ? "uint16_t" : real_type(s);
}

static void print_list(const struct signature *s, bool typed)
{
    const char *comma = "";

    FOR_EACH_IN(p, s) {
        const bool written =
            param_is_operand(*p) && s->routine->operands[*p - P_A].access & ACCESS_WRITE;

        if (!signature_has(s, *p))
            continue;
        printf("%s", comma);
        if (typed && s->convention == C_API && param_is_choice(*p))
            printf("blasd_%s ", choice_kinds[*p]);
        else if (typed && signature_by_address(s, *p))
            printf("%s%s *", written ? "" : "const ", element_type(s, *p));
        else if (typed)
            printf("%s ", element_type(s, *p));
        printf("%s", routine_param_name(s->routine, *p));
        comma = ", ";
    }
}

void print_parameters(const struct signature *s)
{
    print_list(s, true);
}

void print_arguments(const struct signature *s)
{
    print_list(s, false);
}

void print_integer(const struct signature *s, enum param p)
{
    if (s->convention != FORTRAN)
        printf("%s", param_names[p]);
    else if (p == P_LAYOUT)
        printf("BLASD_COL_MAJOR");
    else if (param_is_choice(p))
        printf("%s_of(*%s)", choice_kinds[p], param_names[p]);
    else
        printf("(*%s)", param_names[p]);
}

void print_call(const struct signature *s)
{
    printf("{ .op = %d, .precision = %d", s->op, s->precision);
    FOR_EACH_IN(p, s) {
        if (param_is_integer(*p)) {
            printf(", .%s = ", param_names[*p]);
            print_integer(s, *p);
        } else if (!signature_by_address(s, *p)) {
            printf(", .scalar[%d].re = %s", *p - P_ALPHA, param_names[*p]);
        }
    }
    printf(" }");
}

void print_operands(const struct signature *s)
{
    printf("{ ");
    FOR_EACH_IN(p, s) {
        if (param_is_operand(*p))
            printf("[%d] = (void *)%s%s, ", *p - P_A, signature_has(s, *p) ? "" : "&",
                   routine_param_name(s->routine, *p));
    }
    printf("}");
}
