/* Integer constant expressions, with C's types and conversions. */
#ifndef DAEMON_PROGRAM_PREPROCESS_CONSTANT_H
#define DAEMON_PROGRAM_PREPROCESS_CONSTANT_H

#include "daemon/program/preprocess/scope.h"

struct evaluation {
    struct integer result;
    const struct token *bad_token; /* NULL if there is a result */
    const char *fault;             /* what is wrong with it, such as "is not a constant" */
};

/*
 * Evaluates the tokens before `end`, which is itself a token. Without a scope they are the
 * condition of an #if, where every integer has 64 bits. Overflow and division by zero are faults.
 */
struct evaluation evaluate(struct pass *pass, struct scope *scope, const struct token *first,
                           const struct token *end);

/* Returns the result. After a fault it refuses the source, and names the value's `purpose`. */
struct integer require_result(struct pass *pass, struct evaluation evaluation, const char *purpose);

/* The first `length` characters of `sign` are a binary operator, such as the + of +=. */
struct evaluation apply_operator(const struct token *sign, int length, struct integer a,
                                 struct integer b);

struct integer convert(struct integer value, struct type type);

#endif
