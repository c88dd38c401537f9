/*
 * A plan is the list of kernel launches that performs one call. Making one touches no device, so
 * the daemon knows every program and byte that a call needs before any of it starts.
 */
#ifndef DAEMON_BLAS_PLAN_H
#define DAEMON_BLAS_PLAN_H

#include "daemon/blas/table.h"
#include "daemon/blas/view.h"
#include "daemon/device/recipe.h"
#include "daemon/params/params.h"

enum { MAX_PLAN_RECIPES = 24, MAX_PLAN_LAUNCHES = 1 << 16 };

struct grid {
    int64_t groups[2];
    int64_t group_size[2]; /* must equal the kernel's GROUP_SIZE */
};

struct launch {
    int recipe; /* index in the plan's recipes */
    const char *kernel;
    struct grid grid;
    size_t first_argument, end_argument; /* bytes in the plan's arguments */
};

struct plan {
    /* For handlers to read. `device` and `params` are valid only while the plan is being made. */
    const struct device_info *device;
    const struct params *params;
    enum precision precision;
    blasd_status status; /* after a failure further steps do nothing; long loops should stop */

    /* Launches run in order, so a handler may restore an earlier value to reuse the space. */
    int64_t scratch_used;

    int64_t scratch_bytes; /* the most that was ever used */
    struct table *table;   /* for the caller to give a batch with lists; it goes to the start of
                              scratch space */
    struct recipe recipes[MAX_PLAN_RECIPES];
    int recipe_count;
    struct launch *launches;
    size_t launch_count, launch_capacity;
    unsigned char *arguments;
    size_t argument_bytes, argument_capacity;
    bool recording; /* false after a skipped launch, whose arguments are dropped */
};

/*
 * Plans a checked call whose operands start `offsets` bytes into their buffers, each a multiple of
 * its element size. On success the caller releases *plan.
 */
blasd_status plan_call(struct plan *plan, const struct call *call,
                       const int64_t offsets[OPERAND_COUNT], const struct device_info *device,
                       const struct params *params, struct error *err);
void plan_release(struct plan *plan);

/* The rest is for handlers. */

/* The family's program in the plan's precision, with the values in force for this size. */
struct recipe plan_recipe(const struct plan *plan, enum family_id family, enum size_class size,
                          unsigned variant);

/* Reserves aligned scratch space, of unspecified contents, and returns its offset in bytes. */
int64_t plan_scratch_bytes(struct plan *plan, int64_t bytes);

/* Likewise a dense column-major matrix, whose columns are aligned to 16 bytes or better. */
struct view plan_scratch(struct plan *plan, int64_t rows, int64_t cols);

/* Likewise one for each item of a batch, in any precision. */
struct view plan_scratch_items(struct plan *plan, enum precision precision, int64_t rows,
                               int64_t cols, int64_t items);

/* Adds a launch, to which the pass_ functions then add arguments. An empty grid is skipped. */
void plan_launch(struct plan *plan, const struct recipe *recipe, const char *kernel,
                 struct grid grid);

void pass_bytes(struct plan *plan, const void *value, size_t size);
void pass_int(struct plan *plan, int value);
void pass_long(struct plan *plan, int64_t value);
void pass_real(struct plan *plan, double value);
void pass_scalar(struct plan *plan, struct scalar value);

/* A pointer to the buffer's start. It is null for an operand that the call does not access. */
void pass_buffer(struct plan *plan, int buffer);

/* Two arguments: the buffer, then its struct shape by value. */
void pass_view(struct plan *plan, struct view view);

/* One recorded argument, for whoever runs the plan. */
struct argument {
    int buffer; /* or -1 for a value */
    size_t size;
    const void *value;
};

/* Reads the argument at *position, which starts at a launch's first_argument, and moves past it. */
struct argument plan_argument(const struct plan *plan, size_t *position);

#endif
