/* The host's LAPACK, through its Fortran routines. These serve the library `host`. */
#ifndef CLIENT_BENCH_HOST_LAPACK_H
#define CLIENT_BENCH_HOST_LAPACK_H

#include "client/bench/problem.h"

/* As in struct library. The routines' names begin with `prefix`. It also makes their workspace. */
blasd_status host_lapack_bind(void *handle, const char *prefix, const struct problem *problem,
                              void *arrays[MAX_OPERANDS], struct error *err);
blasd_status host_lapack_call(struct error *err);
void host_lapack_close(void);

#endif
