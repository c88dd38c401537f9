/* Hearing that a signal handler is leaving a call, by longjmp or by an exception. */
#ifndef CLIENT_DROPIN_JUMPS_H
#define CLIENT_DROPIN_JUMPS_H

#include "client/dropin/imports.h"

/* For imports_replace: these put a function of ours in front of longjmp and its kin. */
bool is_jump(const char *name);
void *jump_replacement(const struct object *object, const struct import *import);

/* Runs `work`, and takes an exception that passes through for such a jump. */
void run_watching_for_exceptions(void (*work)(void *), void *argument);

#endif
