/* Apart from their callers, so that no compiler binds a call to them. */
#include "client/dropin/xerbla.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "client/dropin/journal.h"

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

void cblas_xerbla(int position, const char *name, const char *format, ...)
{
    va_list args;

    if (position != 0)
        say("%s: argument %d has an illegal value", name, position);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
}
