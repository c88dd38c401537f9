/* What can be known of a host BLAS's speed without waking its threads. */
#ifndef CLIENT_DROPIN_HOST_SPEED_H
#define CLIENT_DROPIN_HOST_SPEED_H

#include "client/dropin/binding.h"

/* The threads that it would use now. A host that does not say is taken to have one for each CPU. */
int host_threads(struct host *host);

/* The rest come after host_threads. */

/* Flops a second on one thread, in the binding's precision; 0 if the host has no GEMM that we can
 * time so. */
double host_thread_rate(const struct binding *binding);

/* A number that is the same in any process that has this library, and the same settings for it. */
uint64_t host_identity(const struct host *host);

#endif
