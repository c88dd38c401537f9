/* How Fortran and CBLAS pass a routine's parameters. The generator uses this too. */
#ifndef CLIENT_DROPIN_PASSING_H
#define CLIENT_DROPIN_PASSING_H

#include "protocol/routine.h"

enum passing { NOT_PASSED, BY_VALUE, BY_ADDRESS, IN_REAL_REGISTER };

static inline bool has_complex_result(const struct routine *r, enum precision precision)
{
    return precision_is_complex(precision) && r->operands[OPERAND_RESULT].access &&
           r->operands[OPERAND_RESULT].element == ELEMENT_SAME;
}

static inline enum passing param_passing(const struct routine *r, enum precision precision,
                                         bool cblas, enum param p)
{
    if (p == P_RESULT)
        return cblas && has_complex_result(r, precision) ? BY_ADDRESS : NOT_PASSED;
    if (!cblas)
        return p == P_LAYOUT ? NOT_PASSED : BY_ADDRESS;
    if (param_is_integer(p))
        return BY_VALUE;
    return param_is_operand(p) || p == P_ROTATION || routine_scalar_is_complex(r, precision, p)
               ? BY_ADDRESS
               : IN_REAL_REGISTER;
}

#endif
