#include "client/ctl/inheritance.h"

#include <fnmatch.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol/util/util.h"
#include "protocol/wire/allocation.h"
#include "protocol/wire/json.h"

/* Process 1's priority and CPUs are the machine's own, or the container's. */
enum { INIT_PID = 1 };

/* A limit matters only if it is below `enough`. `option` and `unit` are those of ulimit. */
static const struct {
    int resource;
    char option;
    rlim_t enough, unit;
} resources[] = {
    { RLIMIT_AS, 'v', RLIM_INFINITY, KIB },   { RLIMIT_CPU, 't', RLIM_INFINITY, 1 },
    { RLIMIT_DATA, 'd', RLIM_INFINITY, KIB }, { RLIMIT_FSIZE, 'f', RLIM_INFINITY, KIB },
    { RLIMIT_MEMLOCK, 'l', 64 * KIB, KIB },   { RLIMIT_NOFILE, 'n', 4096, 1 },
    { RLIMIT_NPROC, 'u', 1024, 1 },           { RLIMIT_STACK, 's', 8 * MIB, KIB },
};

/*
 * The daemon does not inherit these. They are meant for the job's own programs, or name folders
 * that may be removed when the job ends.
 */
static const char *const job_variables[] = {
    "LD_PRELOAD", "LD_AUDIT", "LD_DEBUG*", "LD_PROFILE*", "GLIBC_TUNABLES",       "MALLOC_*",
    "OMP_*",      "GOMP_*",   "KMP_*",     "TMPDIR",      "CUDA_LAUNCH_BLOCKING", "TMP",
    "TEMP",       "PWD",      "OLDPWD",
};

static const char *const driver_variables[] = {
    "OCL_ICD_*", "OPENCL_*", "POCL_*", "RUSTICL_*", "CUDA_MPS_*", "CL_CONFIG_*",
};

static void lift_limits(json_t *left)
{
    for (size_t i = 0; i < COUNT(resources); i++) {
        const int resource = resources[i].resource;
        const rlim_t enough = resources[i].enough;
        struct rlimit limit;

        getrlimit(resource, &limit);
        if (limit.rlim_max < enough && setrlimit(resource, &(struct rlimit){ enough, enough }) == 0)
            continue;
        if (limit.rlim_max < enough)
            json_array_append_new(
                left, json_sprintf("ulimit -%c %llu", resources[i].option,
                                   (unsigned long long)(limit.rlim_max / resources[i].unit)));
        /* An unlimited stack would give each thread only 2 MiB, too little for PoCL's. */
        limit.rlim_cur =
            resource == RLIMIT_STACK && limit.rlim_max > enough ? enough : limit.rlim_max;
        setrlimit(resource, &limit);
    }
}

/* mpirun binds each rank to a core, but the daemon serves them all. A cpuset still binds it. */
static void widen_affinity(json_t *left)
{
    cpu_set_t cpus, all;

    memset(&cpus, 0xff, sizeof cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0);
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0 &&
        sched_getaffinity(INIT_PID, sizeof all, &all) == 0 && CPU_COUNT(&cpus) < CPU_COUNT(&all))
        json_array_append_new(left,
                              json_sprintf("a cpuset of %d (%016llx)", CPU_COUNT(&cpus),
                                           (unsigned long long)hash_bytes(&cpus, sizeof cpus)));
}

static void restore_priority(json_t *left)
{
    enum { IOPRIO_WHO_PROCESS = 1, IOPRIO_DEFAULT = 0 };
    const int usual = (int)max64(getpriority(PRIO_PROCESS, INIT_PID), 0);

    if (setpriority(PRIO_PROCESS, 0, usual) != 0 && getpriority(PRIO_PROCESS, 0) > usual)
        json_array_append_new(left, json_sprintf("nice %d", getpriority(PRIO_PROCESS, 0)));
    if (sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }) != 0 &&
        sched_getscheduler(0) == SCHED_IDLE)
        json_array_append_new(left, json_string("SCHED_IDLE"));
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_DEFAULT);
}

static void restore_signals(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool matches(const char *name, const char *const patterns[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/*
 * Removes job_variables from the environment, and returns the entries that match driver_variables.
 */
static json_t *sort_out_variables(void)
{
    json_t *drivers = json_array();
    char **kept = environ;

    for (char **entry = environ; *entry; entry++) {
        char name[64];

        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        if (matches(name, driver_variables, COUNT(driver_variables)))
            json_array_append_new(drivers, json_text(*entry));
        if (!matches(name, job_variables, COUNT(job_variables)))
            *kept++ = *entry;
    }
    *kept = NULL;
    return drivers;
}

json_t *reset_inheritance(void)
{
    char allocation[ALLOCATION_SIZE];
    json_t *limits = json_array();

    lift_limits(limits);
    widen_affinity(limits);
    restore_priority(limits);
    restore_signals();
    umask(022);
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
    unsetenv(RUN_GPUS_VARIABLE); /* the drivers read the GPU variables, not this copy */
    describe_allocation(allocation);
    return json_pack("{s:o, s:o, s:o}", "allocation", json_text(allocation), "limits", limits,
                     "drivers", sort_out_variables());
}
