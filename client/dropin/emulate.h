/* Calls to the host's GEMM from a struct call, and the routines that many a host BLAS lacks. */
#ifndef CLIENT_DROPIN_EMULATE_H
#define CLIENT_DROPIN_EMULATE_H

#include "client/dropin/entry.h"
#include "protocol/call.h"

/* Takes the sizes, strides, transpositions and scalars from `call`. The entry must have a gemm. */
void host_gemm(const struct entry *entry, const struct call *call, const void *a, const void *b,
               void *c);

static inline bool can_emulate(enum op op)
{
    return op == OP_AXPBY || op == OP_GEMMT;
}

void emulate(const struct entry *entry, const struct call *call,
             void *const operands[OPERAND_COUNT]);

#endif
