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

bool signature_by_address(const struct signature *s, enum param p)
{
    return param_is(p, KIND_OPERAND | KINDS_LIST | KIND_ROTATION) ||
           routine_scalar_is_complex(s->routine, s->precision, p);
}

static const char *value_type(enum precision precision)
{
    if (precision_is_complex(precision))
        return "void";
    if (precision == PREC_H)
        return "uint16_t";
    return precision_is_double(precision) ? "double" : "float";
}

static void print_operand_type(const struct signature *s, enum param p)
{
    const struct operand_spec *spec = &s->routine->operands[routine_operand(s->routine, p)];

    printf("%s%s *", spec->access & ACCESS_WRITE ? "" : "const ",
           spec->element == ELEMENT_INDEX32 ? "int32_t"
           : spec->element == ELEMENT_INDEX64
               ? "int64_t"
               : value_type(element_precision(spec->element, s->precision)));
}

/* For a parameter that is neither a choice nor an operand. */
static const char *number_type(const struct signature *s, enum param p)
{
    if (param_is(p, KINDS_INTEGER | KIND_OFFSET_LIST))
        return "int64_t";
    return value_type(routine_scalar_is_complex(s->routine, s->precision, p)
                          ? s->precision
                          : precision_real(s->precision));
}

void print_parameters(const struct signature *s)
{
    FOR_EACH_IN(p, s) {
        printf("%s", p == s->routine->params ? "" : ", ");
        if (param_is(*p, KIND_CHOICE))
            printf("%s ", param_specs[*p].type);
        else if (param_is(*p, KIND_OPERAND))
            print_operand_type(s, *p);
        else if (signature_by_address(s, *p))
            printf("const %s *", number_type(s, *p));
        else
            printf("%s ", number_type(s, *p));
        printf("%s", routine_param_name(s->routine, *p));
    }
}

void print_call(const struct signature *s)
{
    printf("{ .op = %d, .precision = %d", s->op, s->precision);
    FOR_EACH_IN(p, s) {
        if (!signature_by_address(s, *p))
            printf(", .%s%s = %s", param_specs[*p].member, param_is(*p, KIND_SCALAR) ? ".re" : "",
                   param_name(*p));
    }
    printf(" }");
}

void print_operands(const struct signature *s)
{
    printf("{ ");
    for (int i = 0; i < routine_operand_count(s->routine); i++)
        printf("(void *)%s, ", routine_param_name(s->routine, s->routine->operands[i].param));
    printf("}");
}
