/* One call with the random operands that every library starts from. */
#ifndef CLIENT_CTL_BENCH_PROBLEM_H
#define CLIENT_CTL_BENCH_PROBLEM_H

#include "protocol/call.h"

struct array {
    enum access access;    /* ACCESS_NONE if the routine has no such operand */
    int64_t element;       /* bytes */
    int64_t offset, bytes; /* where the operand begins and ends in `data` */
    char *data;
};

struct problem {
    struct call call;
    struct array arrays[OPERAND_COUNT];
    void *lists[P_A - P_ALPHAS]; /* the call's */
};

/* `offsets` are in elements. Refuses a problem if `copies` of it would not fit in memory. */
blasd_status problem_create(struct problem *problem, const struct call *call,
                            const int64_t offsets[OPERAND_COUNT], int copies, struct error *err);
void problem_destroy(struct problem *problem);

/* One item of a batch, as a problem that borrows the arrays. A batch of BLAS calls gives one. */
struct problem problem_item(const struct problem *batch, int64_t item);

/* Whether repeating the call would grow or shrink its output geometrically. */
bool problem_compounds(const struct problem *problem);

/* Ordinary memory, aligned to a page. Release it with free. */
blasd_status allocate_ordinary(int64_t bytes, void **pointer, struct error *err);

/* The next of a fixed sequence of pseudo-random numbers. */
uint64_t next_random(uint64_t *state);

#endif
