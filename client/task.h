/* A checked call with its operands: which must be staged, and how it divides into panels. */
#ifndef CLIENT_TASK_H
#define CLIENT_TASK_H

#include "client/array.h"
#include "client/connection.h"

/* A call that stages no more than this takes one round trip. */
#define SMALL_CALL_BYTES (512 * KIB)

enum { MAX_PANELS = 16 };

enum staging {
    STAGE_NOT,    /* not accessed, or already where the device can use it */
    STAGE_WHOLE,  /* once for the call */
    STAGE_PANELS, /* a block for each panel, in a few buffers by turns */
    STAGE_TWIN,   /* the same elements as an earlier operand, whose copy it uses */
};

struct item {
    struct array array;
    enum staging staging;
    enum operand twin;
    bool joined;       /* a batch that is copied as it lies, and so keeps its strides */
    struct place home; /* of its packed copy */
    int buffers;       /* for panels; their handles follow one another */
    int64_t bytes;     /* of that copy, or of its largest block */
};

struct task {
    const struct call *call;
    struct item items[OPERAND_COUNT];
    bool on_device; /* every operand is */
    bool small;
    bool finite_only; /* an Inf or a NaN is not written back, and fails it with NOT_FINITE */
    int64_t staged_bytes;
    int panels;
};

/* A call that the daemon can run, on a block of each operand. */
struct panel {
    struct call call;
    struct place places[OPERAND_COUNT];
    struct block blocks[OPERAND_COUNT];
};

/* Runs every check. The task borrows `call`. */
blasd_status task_prepare(struct task *task, const struct blasd *b, const struct call *call,
                          void *const operands[OPERAND_COUNT], struct error *err);

void task_panel(const struct task *task, int index, struct panel *panel);

/* Whether each run of the output is computed without the old values of the others. */
bool task_runs_are_independent(const struct task *task);

#endif
