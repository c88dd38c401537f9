/* Running a program as `blasctl run` would, and seeing where its BLAS and LAPACK calls go. */
#ifndef CLIENT_CTL_TRACE_H
#define CLIENT_CTL_TRACE_H

#include <jansson.h>
#include <stdbool.h>

#include "protocol/error.h"

/* Totals over all of its processes. The sets are JSON objects, keyed by the real paths of files. */
struct trace {
    int wait_status;
    long long on_daemon, on_host; /* calls that came to us */
    json_t *callers;              /* whose BLAS calls come to us */
    json_t *bypassers;            /* whose do not; each one's value is the library they go to */
    json_t *host_blas;            /* what we use for calls that stay on the host */
    json_t *lapack;
};

/* All of the program's output goes to stderr. The caller releases *trace, even after a failure. */
blasd_status trace_program(char **argv, bool reference_lapack, struct trace *trace,
                           struct error *err);
void trace_release(struct trace *trace);

#endif
