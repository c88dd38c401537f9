/* Times a short ddot on request. dropin.py describes the exchange. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/util/util.h"

enum { CALLS = 200000 };

typedef double ddot_function(const int *n, const double *x, const int *incx, const double *y,
                             const int *incy);

int main(void)
{
    static const double x[] = { 1, 2, 3, 4, 5, 6, 7, 8 }, y[] = { 3, 1, 4, 1, 5, 9, 2, 6 };
    const int n = COUNT(x), step = 1;
    ddot_function *ddot = NULL;
    char line[64];

    /* This finds what a program linked with -lblas would, and the build needs no BLAS. */
    if (dlopen("libblas.so.3", RTLD_NOW | RTLD_GLOBAL))
        ddot = (ddot_function *)dlsym(RTLD_DEFAULT, "ddot_");
    if (!ddot) {
        fprintf(stderr, "%s\n", dlerror());
        return EXIT_FAILURE;
    }
    while (fgets(line, sizeof line, stdin)) {
        const double start = now();
        double sum = 0;

        for (int i = 0; i < CALLS; i++)
            sum += ddot(&n, x, &step, y, &step);
        printf("%.17g\n", line[0] == '\n' ? (now() - start) / CALLS : sum);
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
