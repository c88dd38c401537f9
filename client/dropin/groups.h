/* gemm_batch, as MKL, OpenBLAS and BLIS have it: groups of products that are alike within each. */
#ifndef CLIENT_DROPIN_GROUPS_H
#define CLIENT_DROPIN_GROUPS_H

#include "client/dropin/binding.h"

/* As dispatch. */
void *route_groups(struct binding *binding, struct frame *frame);

#endif
