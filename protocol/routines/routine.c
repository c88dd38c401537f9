#include "protocol/routines/routine.h"

#include <stdio.h>

void routine_name(enum op op, enum precision precision, char name[ROUTINE_NAME_SIZE])
{
    const struct routine *r = &routines[op];

    if (r->spelling[precision])
        snprintf(name, ROUTINE_NAME_SIZE, "%s", r->spelling[precision]);
    else
        snprintf(name, ROUTINE_NAME_SIZE, "%s%s", precision_name(precision), r->name);
}

bool routine_is_standard(const struct routine *routine, enum precision precision)
{
    return !(routine->flags & (EXTENSION | LAPACK)) &&
           precision_in(precision, routine->precisions & PRECS_STANDARD);
}

const char *routine_param_name(const struct routine *routine, enum param param)
{
    const int operand =
        param_is(param, KIND_OPERAND) ? routine_operand(routine, param) : NO_OPERAND;

    if (operand != NO_OPERAND && routine->operands[operand].name)
        return routine->operands[operand].name;
    return param_name(param);
}

int routine_position(const struct routine *routine, enum param param)
{
    for (int i = 0; routine->params[i]; i++)
        if (routine->params[i] == param)
            return i + 1;
    return 0;
}

int routine_operand(const struct routine *routine, enum param param)
{
    for (int i = 0; i < MAX_OPERANDS && routine->operands[i].param; i++) {
        const struct operand_spec *spec = &routine->operands[i];

        if (param == spec->param || param == spec->stride || param == spec->item_stride ||
            param == spec->offsets)
            return i;
    }
    return NO_OPERAND;
}

int routine_sole_output(const struct routine *routine)
{
    int output = NO_OPERAND;

    for (int i = 0; i < MAX_OPERANDS; i++) {
        if (!(routine->operands[i].access & ACCESS_WRITE))
            continue;
        if (output != NO_OPERAND)
            return NO_OPERAND;
        output = i;
    }
    return output;
}

const struct operand_spec *routine_result(const struct routine *routine)
{
    const int operand = routine_operand(routine, P_RESULT);

    return operand == NO_OPERAND ? NULL : &routine->operands[operand];
}

bool routine_finds_index(const struct routine *routine)
{
    const struct operand_spec *result = routine_result(routine);

    return result && element_is_index(result->element);
}

bool routine_scalar_is_complex(const struct routine *routine, enum precision precision,
                               enum param param)
{
    const bool real = param_specs[param].real ||
                      (param == P_ALPHA && routine->flags & REAL_ALPHA) ||
                      (param == P_BETA && routine->flags & REAL_BETA);

    return precision_is_complex(precision) && param_is(param, KIND_SCALAR | KIND_SCALAR_LIST) &&
           !real;
}

bool routine_has_storage(const struct routine *routine, enum storage storage)
{
    for (int i = 0; i < routine_operand_count(routine); i++)
        if (routine->operands[i].storage == storage)
            return true;
    return false;
}

int routine_loop_count(const struct routine *routine)
{
    int count = 0;

    while (count < MAX_LOOPS && routine->loops[count] != DIM_ONE)
        count++;
    return count;
}
