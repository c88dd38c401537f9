#ifndef CLIENT_BENCH_PLOT_H
#define CLIENT_BENCH_PLOT_H

#include <jansson.h>

#include "client/bench/options.h"

/* Writes an SVG of each library's speed against n, leaving out wrong results. */
blasd_status plot_write(const json_t *report, const struct bench_options *options,
                        struct error *err);

#endif
