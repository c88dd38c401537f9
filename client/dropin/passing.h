/* How Fortran and CBLAS pass a routine's parameters. The generator uses this too. */
#ifndef CLIENT_DROPIN_PASSING_H
#define CLIENT_DROPIN_PASSING_H

#include "protocol/routines/routine.h"

enum passing { NOT_PASSED, BY_VALUE, BY_ADDRESS, IN_REAL_REGISTER };

static inline bool has_complex_result(const struct routine *r, enum precision precision)
{
    const struct operand_spec *result = routine_result(r);

    return result && precision_is_complex(element_precision(result->element, precision));
}

/* After a row's parameters, LAPACK passes `work` and `lwork` if it takes them, and then `info`. */
static inline int closing_words(enum op op)
{
    return routines[op].takes_workspace ? 3 : is_lapack(op);
}

static inline enum passing param_passing(const struct routine *r, enum precision precision,
                                         bool cblas, enum param p)
{
    if (p == P_INFO) /* see closing_words */
        return NOT_PASSED;
    if (p == P_RESULT)
        return cblas && has_complex_result(r, precision) ? BY_ADDRESS : NOT_PASSED;
    if (!cblas)
        return p == P_LAYOUT ? NOT_PASSED : BY_ADDRESS;
    if (param_is(p, KINDS_INTEGER))
        return BY_VALUE;
    return param_is(p, KIND_OPERAND | KIND_ROTATION) || routine_scalar_is_complex(r, precision, p)
               ? BY_ADDRESS
               : IN_REAL_REGISTER;
}

#endif
