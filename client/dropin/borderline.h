/*
 * Whether a count only just came out as it did: a value is so near a bound that the host's rounding
 * might have put it on the other side. The values are real, finite and sorted.
 */
#ifndef CLIENT_DROPIN_BORDERLINE_H
#define CLIENT_DROPIN_BORDERLINE_H

#include "protocol/routines/call.h"

/* For gelsd, with its singular values. */
bool rank_is_borderline(const struct call *call, const void *s);

/* For syevr by value, with all n eigenvalues. */
bool interval_is_borderline(const struct call *call, const void *w);

#endif
