/* How fast a device is, and so how long a call or a launch should take. */
#ifndef DAEMON_EXEC_RATES_H
#define DAEMON_EXEC_RATES_H

#include "daemon/device/buffer.h"
#include "daemon/plan/enqueue.h"

#define LAUNCH_SECONDS 5e-6

/* For one precision. */
struct rates {
    double link;   /* bytes a second from shared memory to the device */
    double memory; /* bytes a second within the device */
    double flops;  /* a second, in a matrix product */
    double time;   /* when they were measured; 0 if they are guesses, good only for taking turns */
};

struct rates guess_rates(const struct device_info *device);

/* The product by which to measure a device: large enough to fill it, and over in milliseconds. */
struct call measuring_call(const struct device_info *device, enum precision precision);

/* Runs the plan of measuring_call on an idle device, and waits. */
blasd_status measure_device(const struct call *call, const struct plan *plan,
                            const struct program *const programs[], struct pool *pool,
                            struct rates *out, struct error *err);

/* Seconds on the device, for a call or for one launch. */
double estimate_seconds(const struct rates *rates, struct cost cost);

/* For a whole call, without planning it. */
double estimate_call(const struct device_info *device, const struct rates *rates,
                     const struct call *call);

double estimate_copy(int64_t bytes);

#endif
