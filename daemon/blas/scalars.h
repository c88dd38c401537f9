/* The scalars that the algorithms pass to each other. */
#ifndef DAEMON_BLAS_SCALARS_H
#define DAEMON_BLAS_SCALARS_H

#include "protocol/routines/precision.h"

#define ZERO ((struct scalar){ 0, 0 })
#define ONE ((struct scalar){ 1, 0 })
#define MINUS_ONE ((struct scalar){ -1, 0 })

#endif
