/* Between a caller's registers and a struct call, and on to the host. */
#ifndef CLIENT_DROPIN_ARGUMENTS_H
#define CLIENT_DROPIN_ARGUMENTS_H

#include "client/dropin/binding.h"
#include "protocol/call.h"

/* With Fortran's hidden lengths of strings. */
enum { MAX_WORDS = 20 };

struct arguments {
    union word words[MAX_WORDS];
    union real reals[2];
    double result[2];     /* the operand that stands for a function's value */
    void *result_address; /* where the caller wants that, if not in registers */
};

/* Takes `count` words. The lengths that Fortran may want after them are all 1. */
void arguments_copy(struct arguments *out, const struct frame *frame, int count);

/* Reads the integers alone, as an invalid call's other arguments may point anywhere. */
void arguments_read_integers(struct arguments *out, const struct frame *frame,
                             const struct binding *binding, struct call *call);

void arguments_read_rest(struct arguments *arguments, const struct binding *binding,
                         struct call *call, void *operands[OPERAND_COUNT]);

/* Calls the binding's function, and leaves its value in the frame. */
void arguments_pass_on(const struct arguments *arguments, const struct binding *binding,
                       struct frame *frame);

/* Leaves the value that the daemon computed in the frame, as the host would have. */
void arguments_give_result(const struct arguments *arguments, const struct binding *binding,
                           const struct call *call, struct frame *frame);

#endif
