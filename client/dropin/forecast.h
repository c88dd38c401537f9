/*
 * How long a large call will take on the host and on the daemon. Each symbol learns this apart for
 * each class of calls: those alike in size, and in how much they compute for each byte.
 */
#ifndef CLIENT_DROPIN_FORECAST_H
#define CLIENT_DROPIN_FORECAST_H

#include "client/dropin/binding.h"
#include "client/dropin/log.h"
#include "protocol/message.h"

struct forecast {
    struct lesson *lesson; /* NULL if nothing can be learnt */
    struct pace *pace;
    double work, traffic;
    double seconds[VENUE_COUNT]; /* 0 while unknown */
    double claim;                /* on the connection's time */
    bool watches_result;         /* forecast_learn_result is to hear of the host's */
};

/* What the daemon offers for one call. */
struct offer {
    struct quote quote;
    double round_trip; /* seconds that asking took */
    int copiers;       /* threads that would copy the operands */
    int64_t new_ring;  /* bytes of shared memory that would first have to be set up */
};

/*
 * The next two return the reason to leave the call to the host, or NULL. The first makes no system
 * call, but may time a product on the host. If it returns NULL, forecast_withdraw must follow.
 */
const char *forecast_begin(struct forecast *f, struct binding *binding, const struct call *call);
const char *forecast_weigh(struct forecast *f, const struct offer *offer);
void forecast_withdraw(struct forecast *f);

/* Keeps this class of calls on the host for a while. */
void forecast_postpone(const struct forecast *f, double seconds);

void forecast_learn(const struct forecast *f, enum venue venue, double seconds);

/* After a result with an Inf or a NaN, the class stays on the host until it gives finite ones. */
void forecast_learn_result(const struct forecast *f, enum venue venue, bool finite);

#endif
