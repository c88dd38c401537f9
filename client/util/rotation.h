/* rotg and rotmg, which take a few numbers and so never go to a device. */
#ifndef CLIENT_UTIL_ROTATION_H
#define CLIENT_UTIL_ROTATION_H

#include "protocol/routines/precision.h"

/* The arguments are the BLAS's. In complex precisions, c is real and b is left as it is. */
void make_rotation(enum precision p, void *a, void *b, void *c, void *s);
void make_modified_rotation(enum precision p, void *d1, void *d2, void *x1, double y1, void *param);

#endif
