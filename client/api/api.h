/* What the public functions rest on. */
#ifndef CLIENT_API_API_H
#define CLIENT_API_API_H

#include "blasd.h"
#include "protocol/routines/call.h"

/* Any routine, with its operands in argument order. The typed functions collect their arguments. */
blasd_status api_call(blasd *b, const struct call *call, void *const operands[MAX_OPERANDS]);

/* Fails, with a predicate for its text, unless the caller's thread can use the address. */
blasd_status api_require_host(const void *address);

/* Takes a complex scalar, rotm's parameters or a list, which come by address, into the call. */
blasd_status api_load(const blasd *b, struct call *call, enum param param, const void *address);

/* The calling thread's last error. */
struct error *api_error(void);

#endif
