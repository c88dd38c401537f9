/*
 * A plan records the kernel launches that perform a call. Making one touches no device.
 *
 * The functions in blas/ and lapack/ add launches to a plan one after another, as if they ran them.
 * A long call is never recorded whole: the plan's owner takes the launches away through `flush` as
 * they come.
 */
#ifndef DAEMON_PLAN_PLAN_H
#define DAEMON_PLAN_PLAN_H

#include "daemon/params/params.h"
#include "daemon/plan/view.h"
#include "daemon/program/program_key.h"

enum { MAX_PLAN_PROGRAMS = 48 };

/* A plan with a `flush` function holds at most this many launches at a time. */
enum { LAUNCHES_PER_FLUSH = 64 };

/* The status with which a plan's owner ends the planning early. It never reaches a client. */
#define PLAN_STOPPED ((blasd_status)-1)

/* A program, with the size class whose parameter values it has. */
struct program_choice {
    struct program_key key;
    enum size_class size;
};

struct grid {
    int64_t groups[2];
    int64_t group_size[2]; /* must equal the kernel's GROUP_SIZE */
};

/* A 32-bit integer on the device that ends the call, unless it is 0. */
struct stop_flag {
    bool exists;
    int buffer;
    int64_t offset; /* bytes */
};

/* It may be run in parts, unless it has no more work-groups than the device has compute units. */
struct launch {
    int key; /* index in the plan's keys */
    enum size_class size;
    const char *kernel;
    struct grid grid;
    struct cost cost;
    size_t first_argument, end_argument; /* bytes in the plan's arguments */
    struct stop_flag stop;               /* to read before this launch */
};

struct plan {
    /* For the owner to set. `device` and `params` are read only while the plan is being made. */
    const struct device_info *device;
    const struct params *params;
    enum precision precision;
    void (*flush)(struct plan *plan); /* optional; the launches are forgotten when it returns */
    bool is_dry_run; /* the launches will not run, so their arguments are not kept */

    /* After a failure, further steps do nothing. Long loops should look at it, and stop. */
    blasd_status status;
    const char *excess; /* with BLASD_LIMIT, what there would be too much of */

    /* Launches run in order, so a function may restore an earlier value to reuse the space. */
    int64_t workspace_used;
    int64_t workspace_bytes; /* the most that was ever used */

    struct program_key keys[MAX_PLAN_PROGRAMS]; /* of all launches so far, flushed ones too */
    int key_count;
    struct launch *launches;
    size_t launch_count, launch_capacity;
    unsigned char *arguments;
    size_t argument_bytes, argument_capacity;
    bool recording;        /* false after a skipped launch, whose arguments are dropped */
    struct stop_flag stop; /* for the next launch */
};

/* Forgets the launches and any failure, to plan the same call again. The keys keep their places. */
void plan_rewind(struct plan *plan);

/* Likewise for another call. It keeps only the owner's settings, and the memory for launches. */
void plan_reset(struct plan *plan);

void plan_release(struct plan *plan);

/* The rest is for the functions that add launches. */

/* The family's program in the plan's precision, with the values in force for this size. */
struct program_choice plan_program(const struct plan *plan, enum family_id family,
                                   enum size_class size, unsigned variant);

/* The family's program for a routine whose main operand is A. */
struct program_choice program_for_matrix(const struct plan *plan, enum family_id family,
                                         struct view a);

/*
 * The most elements that one work-group should read or write. A long launch can be interrupted only
 * between groups, so a kernel that loops over its data gets more groups rather than longer ones.
 */
int64_t plan_group_elements(const struct plan *plan);

/* The bytes of device memory that are touched in reading or writing the view once. */
double plan_traffic(const struct plan *plan, struct view view);

/* Reserves aligned bytes in the call's workspace, of unspecified contents. Returns their offset. */
int64_t plan_workspace_bytes(struct plan *plan, int64_t bytes);

/* Likewise a dense column-major matrix, whose columns are aligned to 16 bytes or better. */
struct view plan_workspace(struct plan *plan, int64_t rows, int64_t cols);

/* Likewise one for each item of a batch, in any precision. */
struct view plan_workspace_items(struct plan *plan, enum precision precision, int64_t rows,
                                 int64_t cols, int64_t items);

/* Likewise a vector of 32-bit integers. */
struct view plan_workspace_integers(struct plan *plan, int64_t count);

/*
 * Adds a launch, to which the pass_ functions then add arguments. An empty grid is skipped. The
 * cost decides how long calls are cut into time slices, so it should err on the high side.
 */
void plan_launch(struct plan *plan, const struct program_choice *program, const char *kernel,
                 struct grid grid, struct cost cost);

/*
 * Ends the call here, with success, if the 32-bit integer in the view is not 0 when the launches so
 * far have run. The device falls idle while the integer is read.
 */
void plan_stop_if(struct plan *plan, struct view flag);

void pass_bytes(struct plan *plan, const void *value, size_t size);
void pass_int(struct plan *plan, int value);
void pass_long(struct plan *plan, int64_t value);
void pass_real(struct plan *plan, double value);
void pass_scalar(struct plan *plan, struct scalar value);

/* A pointer to the buffer's start. It is null for an operand that the call does not access. */
void pass_buffer(struct plan *plan, int buffer);

/* Two arguments: the buffer, then its struct shape by value. */
void pass_view(struct plan *plan, struct view view);

/* Two arguments, for kernels/common/batch.cl: the batch's table, and the groups for each item. */
void pass_batch(struct plan *plan, int64_t groups);

/* One recorded argument, for whoever runs the plan. */
struct argument {
    int buffer; /* or -1 for a value */
    size_t size;
    const void *value;
};

/* Reads the argument at *position, which starts at a launch's first_argument, and moves past it. */
struct argument plan_argument(const struct plan *plan, size_t *position);

#endif
