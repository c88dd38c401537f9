/* Running a program as `blasctl run` would, and seeing where its BLAS and LAPACK calls go. */
#ifndef CLIENT_CTL_TRACE_H
#define CLIENT_CTL_TRACE_H

#include <jansson.h>
#include <stdbool.h>

#include "protocol/error.h"

/*
 * Totals over all of its processes. The sets are JSON objects, keyed by the real paths of files,
 * with something to say of each.
 */
struct trace {
    int wait_status;
    long long on_daemon, on_host; /* calls that came to us */
    json_t *callers;              /* whose BLAS calls come to us */
    json_t *bypassers;            /* whose do not */
    json_t *hosts;                /* with the bits in their integers */
    json_t *unknown_hosts;        /* that we could not make out */
    json_t *problems;
    json_t *lapack;
};

/* All of the program's output goes to stderr. The caller releases *trace, even after a failure. */
blasd_status trace_program(char **argv, bool reference_lapack, struct trace *trace,
                           struct error *err);
void trace_release(struct trace *trace);

#endif
