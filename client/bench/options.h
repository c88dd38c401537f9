/* The benchmark's command line. */
#ifndef CLIENT_BENCH_OPTIONS_H
#define CLIENT_BENCH_OPTIONS_H

#include <jansson.h>

#include "protocol/routines/call.h"

enum { MAX_RUNS = 1000 };

enum memory { MEMORY_ORDINARY, MEMORY_SHARED, MEMORY_DEVICE, MEMORY_COUNT };
enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

struct bench_options {
    struct call call; /* only the arguments that are `given` */
    bool given[P_COUNT];
    int64_t offsets[MAX_OPERANDS];  /* elements */
    int64_t given_offsets[P_COUNT]; /* the same, by parameter, while the routine is not yet known */
    int64_t step, steps, runs, queue;
    enum memory memory;
    enum format format;
    unsigned peers; /* a bit for each of `libraries` that was named */
    bool peers_named, private_daemon, first_call, full_statistics;
    const char *clblast_gemm, *plot;
    json_t *params; /* the paths of parameter files, for the caller to release */
};

extern const char *const memory_names[MEMORY_COUNT];
extern const char bench_help[];

/* Exits on a mistake, also if any step of the sweep would be an invalid call. */
void bench_options_read(int argc, char **argv, struct bench_options *options);

/* The call of one step of the sweep, with defaults for all that was not given. */
struct call bench_options_call(const struct bench_options *options, int64_t step);

/* How the command line spells the value of a choice, such as "left". */
const char *choice_name(enum param param, int64_t value);

#endif
