/* Writes what follows from the routine table to standard output. */
#ifndef CLIENT_GENERATE_GENERATE_H
#define CLIENT_GENERATE_GENERATE_H

#include <stdio.h>

#include "protocol/routines/routine.h"

/* One routine in one precision. */
struct signature {
    enum op op;
    enum precision precision;
    const struct routine *routine;
    char name[ROUTINE_NAME_SIZE];
};

/* Steps through them all. Before the first step, `routine` must be NULL. */
bool signature_next(struct signature *s);

/* The next four are for its function in the C API. */

bool signature_by_address(const struct signature *s, enum param p);

/* With commas between them. */
void print_parameters(const struct signature *s);

/* Initialisers: of a struct call with all that is not passed by address, and of its operands. */
void print_call(const struct signature *s);
void print_operands(const struct signature *s);

void generate_header(const char *top);
void generate_api(void);
void generate_symbols(void);
void generate_stubs(void);

#define FOR_EACH_IN(p, s)                                                                          \
    for (const enum param *p = (s)->routine->params; *(p); (p)++) /* NOLINT(bugprone-macro-*) */

#endif
