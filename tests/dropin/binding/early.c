/*
 * Part of a module. Its constructor waits for a thread that multiplies, as an OpenMP region would.
 * Its destructor makes another routine's first call, while an error of dlsym's is pending.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include "tests/dropin/binding/tiny.h"

bool multiply(void);

static void *multiply_in_thread(void *unused)
{
    printf(multiply() ? "ok " : "wrong ");
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, multiply_in_thread, NULL);
    pthread_join(thread, NULL);
}

__attribute__((destructor)) static void finish(void)
{
    const double x = 1;
    const int one = 1;

    if (!dlsym(RTLD_DEFAULT, "no such symbol") && ddot_(&one, &x, &one, &x, &one) == 1)
        printf(dlerror() ? "error ok " : "silence ");
}
