/* Sending a call to the daemon, so that the host can still take it over. */
#ifndef CLIENT_DROPIN_OFFLOAD_H
#define CLIENT_DROPIN_OFFLOAD_H

#include "client/dropin/route.h"

void offload_or_die(struct route *r, const char *reason);

/* After forecast_begin. Returns the reason to leave the call to the host, or NULL if it is done. */
const char *offload_if_faster(struct route *r);

/*
 * The host redoes a whole call, and would spoil the runs of an in-place result that the daemon has
 * finished. These come before and after it.
 */
void offload_set_finished_aside(const struct route *r);
void offload_put_finished_back(struct route *r);

bool offload_result_is_finite(const struct route *r);

#endif
