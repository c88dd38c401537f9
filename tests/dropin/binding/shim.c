/*
 * Passes calls on, as a profiler does: to the next definition, or to the library in TARGET. With
 * UNLESS_SELF it takes the first definition that is not its own.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/dropin/binding/tiny.h"

#ifdef TARGET
#define NEXT(name) ((__typeof__(name) *)dlsym(dlopen(TARGET, RTLD_LAZY), #name))
#elif defined(UNLESS_SELF)
#define NEXT(name)                                                                                 \
    ((__typeof__(name) *)dlsym(                                                                    \
        dlsym(RTLD_DEFAULT, #name) == (void *)(name) ? RTLD_NEXT : RTLD_DEFAULT, #name))
#else
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#endif

void dgemm_(DGEMM_PARAMETERS)
{
    printf("shim ");
    NEXT(dgemm_)(DGEMM_ARGUMENTS);
}

#ifndef NO_DDOT
double ddot_(DDOT_PARAMETERS)
{
    return NEXT(ddot_)(n, x, incx, y, incy);
}
#endif
