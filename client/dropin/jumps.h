/*
 * Detects that a signal handler is leaving a BLAS call by longjmp or by an exception, so that the
 * call's work can be cancelled first. Both count as a "jump".
 */
#ifndef CLIENT_DROPIN_JUMPS_H
#define CLIENT_DROPIN_JUMPS_H

#include "client/dropin/imports.h"

/* Callbacks for imports_replace, which wrap longjmp, its variants and setcontext. */
bool is_jump(const char *name);
void *jump_replacement(const struct object *object, const struct import *import);

/* Runs `work`, and treats an exception that propagates out of it as a jump. */
void run_watching_for_exceptions(void (*work)(void *), void *argument);

#endif
