/* How fast a device is, as measured, and so how long a call should take. */
#ifndef DAEMON_SERVER_RATES_H
#define DAEMON_SERVER_RATES_H

#include "daemon/blas/run.h"

#define LAUNCH_SECONDS 5e-6

struct measurement {
    double link;  /* bytes a second from shared memory to the device */
    double flops; /* a second, in a matrix product */
    double time;  /* when it was taken; 0 if never */
};

/* The product by which to measure a device: large enough to fill it, and over in milliseconds. */
struct call measuring_call(const struct device_info *device, enum precision precision);

/* Runs the plan of measuring_call on an idle device, and waits. */
blasd_status measure_device(const struct call *call, const struct plan *plan,
                            const struct program *const programs[], struct pool *pool,
                            struct measurement *out, struct error *err);

/* Seconds on the device. Without a measurement these are guesses, good only for taking turns. */
double estimate_call(const struct device_info *device, const struct measurement *rates,
                     const struct call *call, const struct plan *plan);
double estimate_copy(int64_t bytes);

#endif
