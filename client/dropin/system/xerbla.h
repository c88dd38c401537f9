/* The default error handlers. A program replaces them by defining its own. */
#ifndef CLIENT_DROPIN_SYSTEM_XERBLA_H
#define CLIENT_DROPIN_SYSTEM_XERBLA_H

#include <stddef.h>

#include "client/dropin/object.h"

/* The reference CBLAS's state, which handlers written for it read. */
extern int RowMajorStrg, CBLAS_CallFromC;

void xerbla_(const char *name, const int *position, size_t length);
void cblas_xerbla(int position, const char *name, const char *format, ...);

/* Calls xerbla_. The routine's name may end in an underscore; the position counts as in CBLAS. */
void report_in_fortran(const char *routine, int position);

/*
 * Makes a host BLAS call the error handlers that it would call without us. A handler in a module
 * that dlopen loaded, such as NumPy's, is in our look-up scope, but not in that of a host that we
 * load in turn.
 */
void redirect_error_handlers(const struct object *host);

#endif
