/* Calls to the host's GEMM from a struct call, and the routines that some host BLASes lack. */
#ifndef CLIENT_DROPIN_EMULATE_H
#define CLIENT_DROPIN_EMULATE_H

#include "client/dropin/binding.h"
#include "protocol/routines/call.h"

/* Takes the sizes, strides, transpositions and scalars from `call`. The binding needs a gemm. */
void host_gemm(const struct binding *binding, const struct call *call, const void *a, const void *b,
               void *c);

static inline bool is_often_lacking(enum op op)
{
    return op == OP_AXPBY || op == OP_GEMMT;
}

static inline bool can_emulate(const struct binding *binding)
{
    return binding->symbol->op == OP_AXPBY || (binding->symbol->op == OP_GEMMT && binding->gemm);
}

void emulate(const struct binding *binding, const struct call *call,
             void *const operands[MAX_OPERANDS]);

#endif
