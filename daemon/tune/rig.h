/* Runs probes on a device, in this process. Untried values belong in a trial process. */
#ifndef DAEMON_TUNE_RIG_H
#define DAEMON_TUNE_RIG_H

#include "daemon/device/cache.h"
#include "daemon/tune/probe.h"

enum { MAX_RIG_PROGRAMS = 32 };

enum activity { BUILDING, RUNNING };

/* How to check. All zeros is every probe, and every element of each. */
struct inspection {
    unsigned skipped;   /* a bit for each probe */
    double max_l2_norm; /* see struct reference */
};

struct rig {
    /* For the caller to set; the rest starts as zeros. */
    const struct device *device;
    const struct cache *cache;   /* where to look before compiling, or NULL */
    const struct cache *scratch; /* likewise, and where to leave what is compiled */
    void (*announce)(enum activity, const char *subject); /* before what could crash or hang */
    struct inspection inspection;
    bool hurried; /* a slow probe is timed just once, as its programs have run before */

    double l2_norm; /* the largest that a check has met */
    int program_count;
    struct recipe recipes[MAX_RIG_PROGRAMS];
    struct program programs[MAX_RIG_PROGRAMS];
};

/* As trial_compile. For a rig that holds no program yet. */
blasd_status rig_build(struct rig *rig, const struct recipe *recipe, struct binary *out,
                       struct error *err);

/* Runs the family's probes, and compares every byte of their operands with the host's reference. */
blasd_status rig_check(struct rig *rig, enum family_id family, enum precision precision,
                       const struct params *params, struct error *err);

/* Builds the programs that the probe needs. The rig keeps them for as long as it has room. */
blasd_status rig_prepare(struct rig *rig, const struct probe *probe, const struct params *params,
                         struct error *err);

/* The shortest of several runs. */
blasd_status rig_time(struct rig *rig, const struct probe *probe, const struct params *params,
                      double *seconds, struct error *err);

void rig_release(struct rig *rig);

#endif
