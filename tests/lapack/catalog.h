/* The routines' names and arguments, written down apart from the product's table. */
#ifndef TESTS_LAPACK_CATALOG_H
#define TESTS_LAPACK_CATALOG_H

#include <blasd.h>
#include <stdbool.h>

/* clang-format off */
enum routine {
    GETRF, GETRS, GESV, GETRI, POTRF, POTRS, POSV, POTRI, TRTRS, TRTRI, GEQRF, ORGQR, ORMQR, GELS,
    ROUTINE_COUNT
};

/* B also stands for ormqr's C. Only Fortran has WORK. */
enum argument {
    END,
    A, B, TAU, IPIV, INFO,
    LAYOUT, SIDE, UPLO, TRANS, DIAG,
    M, N, K, NRHS,
    LDA, LDB,
    WORK,
    ARGUMENT_COUNT
};
/* clang-format on */

enum { OPERAND_END = INFO + 1, PRECISION_COUNT = 4, NAME_SIZE = 8 };

struct precision {
    char letter;
    bool is_complex;
    int real_bytes;
    int digits, max_exponent; /* as in float.h */
};

struct signature {
    const char *name, *complex_name;
    enum argument arguments[ARGUMENT_COUNT]; /* closed by END */
    unsigned outputs;                        /* a bit for each operand, apart from INFO */
};

extern const struct precision precisions[PRECISION_COUNT];
extern const struct signature signatures[ROUTINE_COUNT];

void routine_name(enum routine routine, const struct precision *precision, char name[NAME_SIZE]);
const char *argument_name(enum routine routine, enum argument argument);
bool takes(enum routine routine, enum argument argument);
bool writes(enum routine routine, enum argument operand);

#endif
