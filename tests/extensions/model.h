/*
 * A plain reference implementation (the "model") of the routines, independent of the routine table.
 *
 * Inputs are small whole numbers, so sums are exact in any order, even in single precision. Every
 * result must therefore equal the model's, rounded once, and the memory around it must be
 * unchanged.
 */
#ifndef TESTS_EXTENSIONS_MODEL_H
#define TESTS_EXTENSIONS_MODEL_H

#include <complex.h>

#include "protocol/routines/precision.h"
#include "tests/unit/api/support.h"

typedef double complex number;

int test_batches(void);
int test_extras(void);
int test_half(void);
int test_images(void);

extern blasd *connection;
extern unsigned tested_precisions;

/* The precision of the current case. */
extern enum precision type;

/* Runs `rounds` random cases in each of the precisions. A case calls `expect` once. */
void repeat(unsigned precisions, int rounds, void (*one_case)(void));

int64_t between(int64_t low, int64_t high);
bool one_in(int n);
int64_t any_size(int64_t largest); /* mostly small; at times 0, or a multiple of 8 */
int64_t any_increment(void);
number any_scalar(void); /* often 0 or 1 */

#define ANY_LAYOUT ((blasd_layout)between(BLASD_ROW_MAJOR, BLASD_COL_MAJOR))
#define ANY_TRANSPOSE ((blasd_transpose)between(BLASD_NO_TRANS, BLASD_CONJ_TRANS))

/* An array in a random kind of memory, with guards around it. It lasts until the case ends. */
struct array {
    void *address;  /* what the routine is given; `place` fills it from `values` */
    number *values; /* the model's copy */
    int64_t count;
};

struct array new_array(int64_t count);
struct array new_array_of(enum precision precision, int64_t count);

/*
 * `place` copies every array's `values` to its address. The case then applies the model to
 * `values`. `expect` checks that the call succeeded, and that every array now matches its `values`.
 */
void place(void);
void expect(blasd_status status);

enum storage { FULL, BAND, PACKED };

/* How a routine is told to read an array. A vector is one column. */
struct matrix {
    struct array array;
    int64_t offset, rows, cols;
    int64_t ld;           /* or the increment */
    int64_t below, above; /* the diagonals that are stored */
    enum storage storage;
    bool is_vector, row_major, symmetric, unit;
    blasd_transpose op;
};

/* These describe an operand that has no array yet. `rows` and `cols` are those of op(A). */
struct matrix general(blasd_layout layout, blasd_transpose op, int64_t rows, int64_t cols);
struct matrix vector(int64_t n, int64_t increment);

/* The number of elements from its first to its last, gaps included. */
int64_t extent(struct matrix m);

/*
 * with_ld chooses a random leading dimension, unless it has one. `created` also allocates its
 * array.
 */
struct matrix with_ld(struct matrix m);
struct matrix created(struct matrix m);

struct matrix transposed(struct matrix m);
number element(struct matrix m, int64_t i, int64_t j);

/* The address of an element in the model's copy, or NULL if that element is not stored. */
number *stored(struct matrix m, int64_t i, int64_t j);

/* Sets the stored elements to NaN if the factor is 0, since they must then have no effect. */
void poison_if_zero(number factor, struct matrix m);

/* C = alpha A B + beta C, in the elements that C stores. C may be A or B. */
void add_to(number alpha, struct matrix a, struct matrix b, number beta, struct matrix c);

/*
 * Calls the routine in the case's precision. ARGUMENTS(SCALAR) lists those after the connection,
 * with SCALAR(x) for each scalar.
 */
#define AS_REAL(x) creal(x)
#define AS_FLOATS(x)                                                                               \
    &(float complex)                                                                               \
    {                                                                                              \
        x                                                                                          \
    }
#define AS_DOUBLES(x)                                                                              \
    &(number)                                                                                      \
    {                                                                                              \
        x                                                                                          \
    }
#define CALL_REAL(prefix, name, ARGUMENTS)                                                         \
    (type == PREC_S   ? blasd_##prefix##s##name(connection, ARGUMENTS(AS_REAL))                    \
     : type == PREC_D ? blasd_##prefix##d##name(connection, ARGUMENTS(AS_REAL))                    \
                      : blasd_##prefix##h##name(connection, ARGUMENTS(AS_REAL)))
#define CALL(prefix, name, ARGUMENTS)                                                              \
    (type == PREC_C   ? blasd_##prefix##c##name(connection, ARGUMENTS(AS_FLOATS))                  \
     : type == PREC_Z ? blasd_##prefix##z##name(connection, ARGUMENTS(AS_DOUBLES))                 \
                      : CALL_REAL(prefix, name, ARGUMENTS))

/* A matrix or a vector as two arguments. */
#define WITH_LD(m) (m).array.address, (m).ld

/* Defines a cmocka test that repeats a case. */
#define RANDOM_TEST(name, precisions, rounds)                                                      \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        repeat(precisions, rounds, name##_case);                                                   \
    }

#endif
