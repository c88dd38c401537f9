/* Runs probes on a device, in this process. Untried values belong in a trial process. */
#ifndef DAEMON_TRIAL_RUNNER_H
#define DAEMON_TRIAL_RUNNER_H

#include "daemon/program/disk_cache.h"
#include "daemon/trial/probe.h"

/* All the programs of one plan must fit. */
enum { MAX_RUNNER_PROGRAMS = MAX_PLAN_PROGRAMS };

enum activity { BUILDING, RUNNING };

/* How to check. All zeros is every probe, and every element of each. */
struct check_options {
    unsigned skipped;   /* a bit for each probe */
    double max_l2_norm; /* see struct reference */
};

struct runner {
    /* For the caller to set; the rest starts as zeros. */
    const struct device *device;
    const struct disk_cache *cache;   /* where to look before compiling, or NULL */
    const struct disk_cache *scratch; /* likewise, and where to leave what is compiled */
    void (*announce)(enum activity, const char *subject); /* before what could crash or hang */
    struct check_options check_options;
    bool time_once; /* a slow probe is timed just once, as its programs have run before */

    double l2_norm; /* the largest that a check has met */
    int program_count;
    struct program_key keys[MAX_RUNNER_PROGRAMS];
    struct program programs[MAX_RUNNER_PROGRAMS];
};

/* As trial_compile. For a runner that holds no program yet. */
blasd_status runner_build(struct runner *runner, const struct program_key *key, struct binary *out,
                          struct error *err);

/* Runs the family's probes, and compares every byte of their operands with the host's reference. */
blasd_status runner_check(struct runner *runner, enum family_id family, enum precision precision,
                          const struct params *params, struct error *err);

/* Builds the programs that the probe needs. The runner keeps them for as long as it has room. */
blasd_status runner_prepare(struct runner *runner, const struct probe *probe,
                            const struct params *params, struct error *err);

/* The shortest of several runs. */
blasd_status runner_time(struct runner *runner, const struct probe *probe,
                         const struct params *params, double *seconds, struct error *err);

void runner_release(struct runner *runner);

#endif
