/* What our libblas.so.3 does for our liblapack.so.3, so that a process routes calls in one place.
 */
#ifndef CLIENT_DROPIN_SYSTEM_LAPACK_STUBS_H
#define CLIENT_DROPIN_SYSTEM_LAPACK_STUBS_H

/*
 * Returns a stub that routes calls between the daemon and the host's `function` of that name. NULL
 * if calls are to go straight to the function.
 */
void *blasd_lapack_stub(const char *name, void *function);

#endif
