/*
 * Built as a library, this defines functions and data that only share a BLAS routine's name. Built
 * with MAIN, it is a program that uses them, checks whether it has a BLAS, and then loads and looks
 * up the BLAS that its argument names. It prints what it finds.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

extern double dger_; /* a common block, say */
double ddot(int n, double a, double b, double c, double d, double e, double f, double g, double h,
            double i);
char *scopy(char *to, const char *from);

#ifndef MAIN
double dger_ = 5;

double ddot(int n, double a, double b, double c, double d, double e, double f, double g, double h,
            double i)
{
    return n + a + b + c + d + e + f + g + h + i + dger_;
}

static size_t length_of(const char *text)
{
    return strlen(text) + 1;
}

__attribute__((used)) static __typeof__(length_of) *choose(void)
{
    return length_of;
}

size_t dscal(const char *text) __attribute__((ifunc("choose")));

char *scopy(char *to, const char *from)
{
    return memcpy(to, from, dscal(from));
}
#else
__attribute__((weak)) void sgemm_(void);

int main(int argc, char **argv)
{
    void *blas;
    Dl_info info;
    char text[8];

    printf("%g %s ", ddot(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), scopy(text, "text"));
    printf("%s ", sgemm_ || dlsym(RTLD_DEFAULT, "dgemm_") ? "some" : "none");
    blas = dlopen(argv[argc - 1], RTLD_NOW | RTLD_GLOBAL);
    dladdr(dlsym(blas, "dgemm_"), &info);
    printf("%s %s ", basename(info.dli_fname), info.dli_sname);
    printf("%s ", dlsym(blas, "dgemm_") == dlsym(RTLD_DEFAULT, "dgemm_") ? "same" : "different");
    printf("%s ", !dlsym(blas, "zgemm_") && dlerror() ? "error" : "silence");
}
#endif
