#include "protocol/wire/allocation.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/util/util.h"

static const char *const gpu_variables[] = {
    "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK",
};

/* Two jobs may each know their GPU as number 0, and a job's processes are killed when it ends. */
static const char *const job_variables[] = { "FLUX_JOB_ID", "LSB_JOBID", "PBS_JOBID",
                                             "SLURM_JOB_ID" };

static void append(char text[ALLOCATION_SIZE], const char *name, const char *value)
{
    const size_t used = strlen(text);

    if (value)
        snprintf(text + used, ALLOCATION_SIZE - used, "%s%s=%s", used ? " " : "", name, value);
}

void describe_gpu_variables(char text[ALLOCATION_SIZE])
{
    *text = '\0';
    for (size_t i = 0; i < COUNT(gpu_variables); i++)
        append(text, gpu_variables[i], getenv(gpu_variables[i]));
    if (getenv("CUDA_VISIBLE_DEVICES")) /* whose numbers depend on it */
        append(text, "CUDA_DEVICE_ORDER", getenv("CUDA_DEVICE_ORDER"));
}

void describe_allocation(char text[ALLOCATION_SIZE])
{
    const char *at_run = getenv(RUN_GPUS_VARIABLE);
    glob_t nodes = { 0 };

    if (at_run)
        snprintf(text, ALLOCATION_SIZE, "%s", at_run);
    else
        describe_gpu_variables(text);
    for (size_t i = 0; i < COUNT(job_variables); i++)
        append(text, job_variables[i], getenv(job_variables[i]));
    /* A control group refuses with EPERM, and a file's own permissions with EACCES. */
    glob(GPU_NODES, GLOB_BRACE, NULL, &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++)
        if (access(nodes.gl_pathv[i], R_OK | W_OK) != 0 && errno == EPERM)
            append(text, nodes.gl_pathv[i], "denied");
    globfree(&nodes);
}

bool in_scheduled_job(void)
{
    for (size_t i = 0; i < COUNT(job_variables); i++)
        if (getenv(job_variables[i]))
            return true;
    return false;
}

void socket_suffix(const char *text, char suffix[SUFFIX_SIZE])
{
    *suffix = '\0';
    if (*text)
        snprintf(suffix, SUFFIX_SIZE, ".%016llx",
                 (unsigned long long)hash_bytes(text, strlen(text)));
}
