/* Which of LAPACK's routines factor their matrix. */
#ifndef CLIENT_DROPIN_FACTORISATIONS_H
#define CLIENT_DROPIN_FACTORISATIONS_H

#include "protocol/routines/routine.h"

static inline bool is_lu(enum op op)
{
    return op == OP_GETRF || op == OP_GESV;
}

static inline bool is_cholesky(enum op op)
{
    return op == OP_POTRF || op == OP_POSV;
}

/* The operand that gets its Cholesky factor, or P_END. */
static inline enum param cholesky_operand(enum op op)
{
    return is_cholesky(op) ? P_A : op == OP_SYGVD || op == OP_SYGV ? P_B : P_END;
}

static inline bool is_factorisation(enum op op)
{
    return is_lu(op) || is_cholesky(op) || op == OP_GEQRF || op == OP_GELS;
}

#endif
