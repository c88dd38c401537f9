/*
 * A LAPACK with 64-bit integers, of two routines, over the one at the path HOST. On a little-endian
 * machine that one can read small wide integers, so only what it writes needs widening.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef HOST
#define HOST "liblapack.so.3"
#endif

typedef const void *in;

void dsyevr_(in jobz, in range, in uplo, const int64_t *n, double *a, in lda, in vl, in vu, in il,
             in iu, in abstol, int64_t *found, double *w, double *z, in ldz, int64_t *isuppz,
             double *work, in lwork, int64_t *iwork, in liwork, int64_t *info);
void dgelsd_(in m, in n, in nrhs, double *a, in lda, double *b, in ldb, double *s, in rcond,
             int64_t *rank, double *work, in lwork, int64_t *iwork, int64_t *info);

static void *host;

__attribute__((constructor)) static void load_host(void)
{
    host = dlopen(HOST, RTLD_NOW);
}

static void widen(int64_t *integer)
{
    *integer = (int32_t)*integer;
}

void dsyevr_(in jobz, in range, in uplo, const int64_t *n, double *a, in lda, in vl, in vu, in il,
             in iu, in abstol, int64_t *found, double *w, double *z, in ldz, int64_t *isuppz,
             double *work, in lwork, int64_t *iwork, in liwork, int64_t *info)
{
    int32_t *const supports = calloc(2 * (size_t)*n + 1, sizeof *supports);

    ((void (*)(in, ...))dlsym(host, "dsyevr_"))(jobz, range, uplo, n, a, lda, vl, vu, il, iu,
                                                abstol, found, w, z, ldz, supports, work, lwork,
                                                iwork, liwork, info, 1L, 1L, 1L);
    for (int64_t i = 0; supports[i]; i++)
        isuppz[i] = supports[i];
    free(supports);
    if (*(const int64_t *)lwork == -1)
        *found = 0; /* as MKL does */
    widen(found);
    widen(iwork);
    widen(info);
}

void dgelsd_(in m, in n, in nrhs, double *a, in lda, double *b, in ldb, double *s, in rcond,
             int64_t *rank, double *work, in lwork, int64_t *iwork, int64_t *info)
{
    ((void (*)(in, ...))dlsym(host, "dgelsd_"))(m, n, nrhs, a, lda, b, ldb, s, rcond, rank, work,
                                                lwork, iwork, info);
    widen(rank);
    widen(iwork);
    widen(info);
}
