/* Reads a caller's arguments into a struct call, and passes them on to the host BLAS. */
#ifndef CLIENT_DROPIN_ARGUMENTS_H
#define CLIENT_DROPIN_ARGUMENTS_H

#include "client/dropin/binding.h"
#include "protocol/routines/call.h"

/* Those of zheevr, with Fortran's hidden lengths of strings. */
enum { MAX_WORDS = 26 };

struct arguments {
    union word words[MAX_WORDS];
    int count; /* of words, without the lengths */
    union real reals[2];
    double result[2];     /* the operand that stands for a function's value, or for `info` */
    void *result_address; /* where the caller wants that, if not in registers */
};

/* Takes `count` words. The lengths that Fortran may want after them are all 1. */
void arguments_copy(struct arguments *out, const struct frame *frame, int count);

/* Reads the integers alone, as an invalid call's other arguments may point anywhere. */
void arguments_read_integers(struct arguments *out, const struct frame *frame,
                             const struct binding *binding, struct call *call);

void arguments_read_rest(struct arguments *arguments, const struct binding *binding,
                         struct call *call, void *operands[MAX_OPERANDS]);

/* Calls a function that returns an integer, or nothing. */
int64_t arguments_call(const struct arguments *arguments, void *function);

/* Calls the binding's function, and leaves its value in the frame. */
void arguments_pass_on(const struct arguments *arguments, const struct binding *binding,
                       struct frame *frame);

/* Leaves the value that the daemon computed in the frame, as the host would have. */
void arguments_give_result(const struct arguments *arguments, const struct binding *binding,
                           const struct call *call, struct frame *frame);

#endif
