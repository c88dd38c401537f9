/* The benchmark's figures: a JSON row for each library and call, and the ways to print them. */
#ifndef CLIENT_BENCH_REPORT_H
#define CLIENT_BENCH_REPORT_H

#include <jansson.h>

#include "client/bench/timing.h"

/* One library's row. `ours` is our row for the same call, or NULL if this is it. */
json_t *report_row(struct timing *t, const struct bench_options *options, double error,
                   const json_t *ours);

/* NaN if the row has no such figure. */
double row_figure(const json_t *row, const char *key);
bool row_is_correct(const json_t *row);

/* The report has the members "device", "libraries" and "results". Tables appear as they grow. */
void report_print_heading(const json_t *report, const struct bench_options *options);
void report_print_row(const json_t *row, const struct bench_options *options);
void report_print_end(const json_t *report, const struct bench_options *options);

#endif
