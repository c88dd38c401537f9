/* How libblas.so.3 reports wrong arguments: through its host, or else as the reference does. */
#include <ctype.h>
#include <pthread.h>
#include <string.h>

#include "client/dropin/dependencies.h"
#include "client/dropin/imports.h"
#include "client/dropin/settings.h"
#include "client/dropin/system/xerbla.h"
#include "client/dropin/variant.h"

/* The reference pads shorter names with blanks. */
enum { FORTRAN_NAME_LENGTH = 6 };

void report_in_fortran(const char *routine, int position)
{
    char name[ROUTINE_NAME_SIZE] = "";
    size_t length = 0;

    for (; isalnum((unsigned char)routine[length]) && length < sizeof name - 1; length++)
        name[length] = (char)toupper(routine[length]);
    while (length < FORTRAN_NAME_LENGTH)
        name[length++] = ' ';
    position--; /* Fortran has no layout argument */
    xerbla_(name, &position, length);
}

bool variant_report_argument(const struct binding *binding, const struct call *call,
                             enum param param)
{
    const int position = routine_position(&routines[call->op], param);

    /* Hosts take some calls that the reference refuses, such as ldb = 0 where k = 0. */
    if (binding->function && settings()->mode != MODE_REQUIRE)
        return false;
    if (binding->symbol->cblas) {
        RowMajorStrg = 0; /* the position is the caller's own, and needs no translating */
        cblas_xerbla(position, binding->name, "");
        return true;
    }
    report_in_fortran(binding->name, position);
    return true;
}

static bool is_handler(const char *name)
{
    return strcmp(name, "xerbla_") == 0 || strcmp(name, "cblas_xerbla") == 0;
}

/*
 * Returns the handler that the host should call: the program's, or else the host's own. NULL leaves
 * the slot as it is.
 */
static void *handler_in_use(const struct object *host, const struct import *import)
{
    void *handler = *import->name == 'x' ? (void *)xerbla_ : (void *)cblas_xerbla;
    struct object definer;

    if (object_at(handler, 0, &definer) && object_is_blasd(&definer))
        handler = dependencies_find(host, import->name);
    return *import->slot == handler ? NULL : handler;
}

void redirect_error_handlers(const struct object *host)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const void *_Atomic last;

    if (last == host->dynamic)
        return;
    pthread_mutex_lock(&lock);
    imports_replace(host, is_handler, handler_in_use);
    last = host->dynamic;
    pthread_mutex_unlock(&lock);
}
