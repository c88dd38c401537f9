/* The arguments of cuSOLVER's functions, in the terms of the routine table. */
#ifndef CLIENT_BENCH_CUSOLVER_SIGNATURES_H
#define CLIENT_BENCH_CUSOLVER_SIGNATURES_H

#include "client/bench/foreign.h"

/* The arguments that are not in the routine table. A query takes the addresses of the sizes. */
enum {
    WORK = P_COUNT,
    WORK_ELEMENTS,
    WORK_BYTES,
    HOST_WORK,
    HOST_WORK_BYTES,
    OPTIONS, /* a cusolverDnParams_t */
    DATA_TYPE,
    REAL_TYPE,
    SVD_JOB,      /* whether to compute vectors */
    THIN,         /* whether to compute only min(m, n) of them */
    PERTURBATION, /* where gesvdp says how much it changed a nearly singular matrix */
};

/* What follows the handle in a function, and in its query for the size of the workspace. */
struct signature {
    int arguments[MAX_FOREIGN_ARGUMENTS], query[MAX_FOREIGN_ARGUMENTS];
    const char *generic; /* its name, if it is one function for all types, with 64-bit sizes */
};

/* A routine that cuSOLVER lacks has no arguments. */
extern const struct signature cusolver_signatures[OP_COUNT];

#endif
