/* For the routine table: the checks, shapes and operation counts of LAPACK's routines. */
#ifndef PROTOCOL_ROUTINES_LAPACK_H
#define PROTOCOL_ROUTINES_LAPACK_H

#include "protocol/routines/call.h"

/* Pivots and `info` count rows and columns in 32 bits. */
blasd_status lapack_check_sizes(const struct call *call, struct error *err);

/* These also check that there are no more reflectors than Q can have. */
blasd_status lapack_check_orgqr(const struct call *call, struct error *err);
blasd_status lapack_check_ormqr(const struct call *call, struct error *err);

/* With no right-hand side, gels leaves A alone. */
void lapack_adjust_gels(const struct call *call, struct operand_shape *a);

/* Multiply-adds, without the terms of lower order. */
double terms_of_getrf(const struct call *call);
double terms_of_getrs(const struct call *call);
double terms_of_gesv(const struct call *call);
double terms_of_getri(const struct call *call);
double terms_of_potrf(const struct call *call);
double terms_of_posv(const struct call *call);
double terms_of_potri(const struct call *call);
double terms_of_trtrs(const struct call *call);
double terms_of_geqrf(const struct call *call);
double terms_of_orgqr(const struct call *call);
double terms_of_ormqr(const struct call *call);
double terms_of_gels(const struct call *call);

#endif
