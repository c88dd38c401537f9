/* The routines' names and arguments, written down apart from the product's table. */
#ifndef TESTS_LAPACK_CATALOG_H
#define TESTS_LAPACK_CATALOG_H

#include <blasd.h>
#include <stdbool.h>

/* clang-format off */
enum routine {
    GETRF, GETRS, GESV, GETRI, POTRF, POTRS, POSV, POTRI, TRTRS, TRTRI, GEQRF, ORGQR, ORMQR, GELS,
    SYEVD, SYEV, SYEVR, SYGVD, SYGV, GESDD, GESVD, GELSD,
    ROUTINE_COUNT
};

/*
 * B also stands for ormqr's C, and VALUES for w and s. Only Fortran has the last three, which are
 * listed for the routines that the tests call there.
 */
enum argument {
    END,
    A, B, Z, U, VT, TAU, VALUES, IPIV, FOUND, ISUPPZ, RANK, INFO,
    LAYOUT, SIDE, UPLO, TRANS, DIAG, JOBZ, JOBU, JOBVT, RANGE,
    ITYPE, M, N, K, NRHS, IL, IU,
    LDA, LDB, LDZ, LDU, LDVT,
    VL, VU, ABSTOL, RCOND,
    WORK, RWORK, IWORK,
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
    unsigned outputs;                        /* a bit for each that any job writes, but INFO */
};

extern const struct precision precisions[PRECISION_COUNT];
extern const struct signature signatures[ROUTINE_COUNT];

void routine_name(enum routine routine, const struct precision *precision, char name[NAME_SIZE]);
const char *argument_name(enum routine routine, enum argument argument);
bool takes(enum routine routine, enum argument argument);
bool writes(enum routine routine, enum argument operand);

/* Whether the routine finds eigenvalues or singular values. */
static inline bool is_spectral(enum routine routine)
{
    return routine >= SYEVD;
}

static inline bool is_generalised(enum routine routine)
{
    return routine == SYGVD || routine == SYGV;
}

#endif
