/*
 * The system's LAPACK in single precision, with a fault. After each call, $FAULT is added to the
 * second word of argument $FAULTY_ARGUMENT, counted from 1. A whole $FAULT is added as an integer.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* More than any of the routines takes, with the lengths of its strings. The rest go unused. */
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x
typedef void *word;
#define PARAMETERS                                                                                 \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k,        \
        word l, word m, word n, word o, word p, word q, word r, word s, word t, word u, word v,    \
        word w, word x

static void call_with_fault(const char *name, PARAMETERS)
{
    const char *fault = getenv("FAULT"), *position = getenv("FAULTY_ARGUMENT");
    const word arguments[] = { ARGUMENTS };
    void *lapack = dlopen("liblapack.so.3", RTLD_LAZY);
    word target;

    if (!lapack)
        abort();
    ((void (*)(PARAMETERS))dlsym(lapack, name))(ARGUMENTS);
    if (!fault || !position)
        return;
    target = arguments[strtol(position, NULL, 10) - 1];
    if (fault[strspn(fault, "-0123456789")])
        ((float *)target)[1] += strtof(fault, NULL);
    else
        ((int *)target)[1] += (int)strtol(fault, NULL, 10);
}

#define FAULTY(name)                                                                               \
    void name(PARAMETERS)                                                                          \
    {                                                                                              \
        call_with_fault(#name, ARGUMENTS);                                                         \
    }

FAULTY(sgetrf_)
FAULTY(sgetrs_)
FAULTY(sgesv_)
FAULTY(sgetri_)
FAULTY(spotrf_)
FAULTY(spotrs_)
FAULTY(sposv_)
FAULTY(spotri_)
FAULTY(strtrs_)
FAULTY(strtri_)
FAULTY(sgeqrf_)
FAULTY(sorgqr_)
FAULTY(sormqr_)
FAULTY(sgels_)
FAULTY(ssyevd_)
FAULTY(ssyev_)
FAULTY(ssyevr_)
FAULTY(ssygvd_)
FAULTY(ssygv_)
FAULTY(sgesdd_)
FAULTY(sgesvd_)
FAULTY(sgelsd_)
