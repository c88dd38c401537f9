/*
 * The handlers have a file of their own, so that the compiler cannot inline them or bind calls to
 * them directly. That would bypass a program's replacements.
 */
#include "client/dropin/system/xerbla.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "client/dropin/log.h"

/* Callers in C often leave the length out. */
enum { MAX_NAME_LENGTH = 32 };

int RowMajorStrg, CBLAS_CallFromC;

void xerbla_(const char *name, const int *position, size_t length)
{
    length = strnlen(name, length < MAX_NAME_LENGTH ? length : MAX_NAME_LENGTH);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    say("%.*s: argument %d has an illegal value", (int)length, name, *position);
}

static __typeof__(xerbla_) own_xerbla __attribute__((alias("xerbla_")));

void cblas_xerbla(int position, const char *name, const char *format, ...)
{
    static const char prefix[] = "cblas_";
    __typeof__(xerbla_) *volatile in_use = xerbla_;
    va_list args;

    /* The reference's CBLAS leaves most checks to Fortran, so many programs replace only that. */
    if (in_use != own_xerbla && position > 1 && strncmp(name, prefix, strlen(prefix)) == 0)
        report_in_fortran(name + strlen(prefix), position);
    else if (position != 0)
        say("%s: argument %d has an illegal value", name, position);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
}
