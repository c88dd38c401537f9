/* The sign rule of docs/numerics.md, for eigenvectors and singular vectors that the host computed.
 */
#ifndef CLIENT_DROPIN_SIGN_RULE_H
#define CLIENT_DROPIN_SIGN_RULE_H

#include "protocol/routines/call.h"

/*
 * For a column-major call that has succeeded; it does nothing if that computed no vectors. `wide`
 * is for syevr's `found`. It allocates nothing and takes no lock, so the caller's thread may run
 * it.
 */
void apply_sign_rule(const struct call *call, void *const operands[MAX_OPERANDS], bool wide);

#endif
