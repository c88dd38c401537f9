/*
 * A process's allocation: the GPUs that a scheduler, or its user, has confined it to. Processes
 * share a daemon by default only if their allocations are the same.
 */
#ifndef PROTOCOL_WIRE_ALLOCATION_H
#define PROTOCOL_WIRE_ALLOCATION_H

#include <stdbool.h>

enum { ALLOCATION_SIZE = 2048, SUFFIX_SIZE = 18 };

/* A pattern for glob, with GLOB_BRACE. */
#define GPU_NODES "/dev/{nvidia[0-9]*,nvidiactl,kfd,dri/renderD*}"

/* blasctl sets this for a daemon that it starts, to what the status reports as `inherited`. */
#define INHERITED_VARIABLE "BLASD_INHERITED"

/*
 * `blasctl run` sets this to the GPU variables' part of the allocation. Many a program sets
 * CUDA_VISIBLE_DEVICES for its own use, and must keep its daemon.
 */
#define RUN_GPUS_VARIABLE "BLASD_RUN_GPUS"

/* That part, as the variables themselves give it. */
void describe_gpu_variables(char text[ALLOCATION_SIZE]);

/* Words such as "CUDA_VISIBLE_DEVICES=1"; empty if this process is not confined. */
void describe_allocation(char text[ALLOCATION_SIZE]);

/* Whether this process belongs to a batch scheduler's job. */
bool in_scheduled_job(void);

/* A dot and a hash of the text; empty if that is. */
void socket_suffix(const char *text, char suffix[SUFFIX_SIZE]);

#endif
