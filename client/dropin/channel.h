/*
 * The drop-in libraries' connections to the daemon. A channel carries one call at a time. It has
 * one connection, made when first needed and again after a loss or a fork. If that connection's
 * device lacks a precision, calls in that precision get a second one.
 *
 * A process's first channel chooses the devices. Its extra channels, which let calls overlap, go to
 * the same ones, so that a call gives the same bits on any of them.
 */
#ifndef CLIENT_DROPIN_CHANNEL_H
#define CLIENT_DROPIN_CHANNEL_H

#include "client/transport/connection.h"

struct channel {
    bool extra;
    struct blasd *connections[2];
};

/*
 * Finds or makes the connection for this precision, waiting up to `timeout` seconds for the daemon.
 * An extra channel also fails if the process or the daemon has too little to spare for it.
 */
blasd_status channel_connect(struct channel *channel, enum precision precision, double timeout,
                             struct blasd **out, struct error *err);

/* Closes one of its connections, or all. */
void channel_disconnect(struct channel *channel, struct blasd *b);
void channel_close(struct channel *channel);

/* Likewise, but first waits until the daemon has taken their memory off the user's quotas. */
void channel_free_and_close(struct channel *channel);

/*
 * Whether a call that moves this many bytes may run beside others. It is false until the first
 * channel has connected for that precision. This takes no lock.
 */
bool channels_can_overlap(enum precision precision, double traffic);

#endif
