/* Where each parameter of LAPACK's kernel families lies in a tuning. */
#ifndef DAEMON_PARAMS_LAPACK_FAMILIES_H
#define DAEMON_PARAMS_LAPACK_FAMILIES_H

#include "daemon/params/vector_families.h"

/* Every one of these families begins with the size of its work-groups. */
enum { LAPACK_WGS };

/* Those of lu, and the first of qr. */
enum { PANEL_WPT = LAPACK_WGS + 1, PANEL_WIDTH, PANEL_ROWS, PANEL_RESIDENT };
enum { VARIANT_WAITS = 1 };

enum { QR_BLOCK = PANEL_RESIDENT + 1 };
enum { CHOLESKY_BLOCK = LAPACK_WGS + 1, CHOLESKY_WPT };
enum { LEAST_CHOLESKY_BLOCK = 4 };

/* two_sided begins with symv's. */
enum { TWO_SIDED_TILE = SYMV_TILE, TWO_SIDED_PANEL = SYMV_WPT + 1, TWO_SIDED_ROWS };
enum { SECULAR_BLOCK = LAPACK_WGS + 1 };

#endif
