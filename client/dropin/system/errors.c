/* libblas.so.3 reports errors as the reference BLAS does. */
#include <ctype.h>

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

    if (binding->symbol->cblas) {
        RowMajorStrg = 0; /* the position is the caller's own, and needs no translating */
        cblas_xerbla(position, binding->name, "");
        return true;
    }
    report_in_fortran(binding->name, position);
    return true;
}
