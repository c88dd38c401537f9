/*
 * For the routine table: the conditions under which the reference BLAS or LAPACK returns before
 * doing any work. Each is named after a routine that has it.
 */
#ifndef PROTOCOL_ROUTINES_QUICK_RETURN_H
#define PROTOCOL_ROUTINES_QUICK_RETURN_H

#include "protocol/routines/call.h"

bool quick_return_empty_vector(const struct call *call);
bool quick_return_empty_matrix(const struct call *call);
bool quick_return_scal(const struct call *call);
bool quick_return_axpy(const struct call *call);
bool quick_return_axpby(const struct call *call);
bool quick_return_rotm(const struct call *call);
bool quick_return_gemv(const struct call *call);
bool quick_return_ger(const struct call *call);
bool quick_return_syrk(const struct call *call);
bool quick_return_gemm(const struct call *call);
bool quick_return_convgemm(const struct call *call);
bool quick_return_getrs(const struct call *call);
bool quick_return_ormqr(const struct call *call);

#endif
