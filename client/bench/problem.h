/* One call with the random operands that every library starts from. */
#ifndef CLIENT_BENCH_PROBLEM_H
#define CLIENT_BENCH_PROBLEM_H

#include "protocol/routines/call.h"
#include "protocol/routines/reference/definition.h"

struct array {
    enum access access;    /* ACCESS_NONE if the routine has no such operand */
    int64_t element;       /* bytes */
    int64_t offset, bytes; /* where the operand begins and ends in `data` */
    char *data;
};

struct problem {
    struct call call; /* the problem owns its lists */
    struct array arrays[MAX_OPERANDS];
};

/* `offsets` are in elements. Refuses a problem if `copies` of it would not fit in memory. */
blasd_status problem_create(struct problem *problem, const struct call *call,
                            const int64_t offsets[MAX_OPERANDS], int copies, struct error *err);
void problem_destroy(struct problem *problem);

/* The index of an operand, by its parameter; NO_OPERAND if the routine has none such. */
static inline int problem_operand(const struct problem *problem, enum param param)
{
    return routine_operand(&routines[problem->call.op], param);
}

/* The call on the problem's own arrays, and on other arrays that have the same layout. */
struct host_call problem_inputs(const struct problem *p);
struct host_call problem_with_arrays(const struct problem *p, void *const arrays[MAX_OPERANDS]);

/* One item of a batch, with its own alpha and beta, as a problem that borrows the arrays. */
struct problem problem_item(const struct problem *batch, int64_t item);

/* Whether repeating the call would grow or shrink its output geometrically, or spoil its input. */
bool problem_compounds(const struct problem *problem);

/* Ordinary memory, aligned to a page. Release it with free. */
blasd_status allocate_ordinary(int64_t bytes, void **pointer, struct error *err);

#endif
