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

/* What LAPACK may pass after a row's parameters, in this order. */
enum closing_word {
    CLOSING_WORK,
    CLOSING_LWORK,
    CLOSING_RWORK, /* these four are in the order of enum extra_workspace */
    CLOSING_LRWORK,
    CLOSING_IWORK,
    CLOSING_LIWORK,
    CLOSING_INFO,
    CLOSING_COUNT
};

/* A bit for each that the routine takes. */
static inline unsigned closing_set(enum op op, enum precision precision)
{
    return (routines[op].takes_workspace ? 1U << CLOSING_WORK | 1U << CLOSING_LWORK : 0) |
           routine_extra_workspace(&routines[op], precision) << CLOSING_RWORK |
           (unsigned)is_lapack(op) << CLOSING_INFO;
}

static inline int closing_words(enum op op, enum precision precision)
{
    return __builtin_popcount(closing_set(op, precision));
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
