/* Writes the typed entry points, from the routine table, to standard output. */
#ifndef CLIENT_GENERATE_GENERATE_H
#define CLIENT_GENERATE_GENERATE_H

#include <stdio.h>

#include "protocol/routine.h"

enum convention { C_API, CBLAS, FORTRAN };

/* One routine in one precision, as a C function. */
struct signature {
    enum op op;
    enum precision precision;
    enum convention convention;
    const char *integer; /* the type of sizes */
    const struct routine *routine;
    char name[ROUTINE_NAME_SIZE];
};

/* Steps through all that the convention has. Before the first step, `routine` must be NULL. */
bool signature_next(struct signature *s);

/* Whether the function has this one of the routine's parameters. */
bool signature_has(const struct signature *s, enum param p);
bool signature_by_address(const struct signature *s, enum param p);

/* The type of a reduction's value, or NULL for other routines. */
const char *signature_result(const struct signature *s);

/* Each prints a list with commas between its members. */
void print_parameters(const struct signature *s);
void print_arguments(const struct signature *s);

/* An expression for the value of an integer argument, with a choice as CBLAS numbers it. */
void print_integer(const struct signature *s, enum param p);

/* Initialisers: of a struct call with all that is not passed by address, and of its operands. */
void print_call(const struct signature *s);
void print_operands(const struct signature *s);

void generate_header(const char *top);
void generate_api(void);

/* For libblas.so.3, or else for the preload library. */
void generate_dropin(bool system_blas);

#define FOR_EACH_IN(p, s)                                                                          \
    for (const enum param *p = (s)->routine->params; *(p); (p)++) /* NOLINT(bugprone-macro-*) */

#endif
