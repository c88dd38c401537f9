/* Calls to other libraries, put together at run time from a row of the routine table. */
#ifndef CLIENT_BENCH_FOREIGN_H
#define CLIENT_BENCH_FOREIGN_H

#include <ffi.h>

#include "client/bench/problem.h"

enum { MAX_FOREIGN_ARGUMENTS = 32 };

enum passing { BY_VALUE, BY_REFERENCE };

union foreign_value {
    char letter;
    int integer;
    size_t size;
    void *pointer;
    double reals[5];
    ffi_sarg returned;
};

/* It points into itself, so it must not be copied. */
struct foreign_call {
    void *function;
    ffi_cif interface;
    unsigned count;
    bool overflowed;
    ffi_type *types[MAX_FOREIGN_ARGUMENTS];
    void *addresses[MAX_FOREIGN_ARGUMENTS];
    union foreign_value values[MAX_FOREIGN_ARGUMENTS];
    void *references[MAX_FOREIGN_ARGUMENTS];
};

/* A function to look up, and the function pointer to set. */
struct symbol {
    const char *name;
    void *pointer;
};

/* Loads the first of the files that it can, for good. The list ends with NULL. */
blasd_status foreign_load(const char *const files[], void **handle, struct error *err);

/* The list ends with a NULL name. */
blasd_status foreign_find(void *handle, const struct symbol symbols[], struct error *err);

/* Begins a call of the function whose name the format gives. */
blasd_status foreign_begin(struct foreign_call *f, void *handle, struct error *err,
                           const char *format, ...) __attribute__((format(printf, 4, 5)));

void foreign_add_int(struct foreign_call *f, int64_t value, enum passing passing);
void foreign_add_size(struct foreign_call *f, int64_t value);
void foreign_add_pointer(struct foreign_call *f, void *pointer);

/* Alpha, beta or a rotation, in the type that the routine takes it in. */
void foreign_add_scalar(struct foreign_call *f, const struct call *call, enum param param,
                        enum passing passing);

/* Any argument but a choice. Scalars go by reference, and integers as `integers` says. */
void foreign_add_argument(struct foreign_call *f, const struct problem *problem,
                          void *const arrays[MAX_OPERANDS], enum param param,
                          enum passing integers);

/* Any argument but the layout, by reference. A choice is a letter. */
void foreign_add_fortran_argument(struct foreign_call *f, const struct problem *problem,
                                  void *const arrays[MAX_OPERANDS], enum param param);

/*
 * A choice as every library takes it. A real matrix is transposed rather than conjugated, and a
 * routine that has no such choice does not transpose.
 */
int64_t foreign_choice(const struct call *call, enum param choice);

/* Fails if an argument did not fit its type. */
blasd_status foreign_end(struct foreign_call *f, ffi_type *returns, struct error *err);

union foreign_value foreign_invoke(struct foreign_call *f);

#endif
