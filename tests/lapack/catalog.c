#include "tests/lapack/catalog.h"

#include <float.h>
#include <stdio.h>

const struct precision precisions[PRECISION_COUNT] = {
    { 's', false, sizeof(float), FLT_MANT_DIG, FLT_MAX_EXP },
    { 'd', false, sizeof(double), DBL_MANT_DIG, DBL_MAX_EXP },
    { 'c', true, sizeof(float), FLT_MANT_DIG, FLT_MAX_EXP },
    { 'z', true, sizeof(double), DBL_MANT_DIG, DBL_MAX_EXP },
};

/* clang-format off */
const struct signature signatures[ROUTINE_COUNT] = {
    [GETRF] = { "getrf", NULL, { LAYOUT, M, N, A, LDA, IPIV, INFO }, 1 << A | 1 << IPIV },
    [GETRS] = { "getrs", NULL, { LAYOUT, TRANS, N, NRHS, A, LDA, IPIV, B, LDB }, 1 << B },
    [GESV]  = { "gesv",  NULL, { LAYOUT, N, NRHS, A, LDA, IPIV, B, LDB, INFO },
                1 << A | 1 << IPIV | 1 << B },
    [GETRI] = { "getri", NULL, { LAYOUT, N, A, LDA, IPIV, WORK, INFO }, 1 << A },
    [POTRF] = { "potrf", NULL, { LAYOUT, UPLO, N, A, LDA, INFO }, 1 << A },
    [POTRS] = { "potrs", NULL, { LAYOUT, UPLO, N, NRHS, A, LDA, B, LDB }, 1 << B },
    [POSV]  = { "posv",  NULL, { LAYOUT, UPLO, N, NRHS, A, LDA, B, LDB, INFO }, 1 << A | 1 << B },
    [POTRI] = { "potri", NULL, { LAYOUT, UPLO, N, A, LDA, INFO }, 1 << A },
    [TRTRS] = { "trtrs", NULL, { LAYOUT, UPLO, TRANS, DIAG, N, NRHS, A, LDA, B, LDB, INFO }, 1 << B },
    [TRTRI] = { "trtri", NULL, { LAYOUT, UPLO, DIAG, N, A, LDA, INFO }, 1 << A },
    [GEQRF] = { "geqrf", NULL, { LAYOUT, M, N, A, LDA, TAU, WORK }, 1 << A | 1 << TAU },
    [ORGQR] = { "orgqr", "ungqr", { LAYOUT, M, N, K, A, LDA, TAU, WORK }, 1 << A },
    [ORMQR] = { "ormqr", "unmqr", { LAYOUT, SIDE, TRANS, M, N, K, A, LDA, TAU, B, LDB, WORK }, 1 << B },
    [GELS]  = { "gels",  NULL, { LAYOUT, TRANS, M, N, NRHS, A, LDA, B, LDB, WORK, INFO },
                1 << A | 1 << B },
    [SYEVD] = { "syevd", "heevd", { LAYOUT, JOBZ, UPLO, N, A, LDA, VALUES, INFO }, 1 << A | 1 << VALUES },
    [SYEV]  = { "syev",  "heev",  { LAYOUT, JOBZ, UPLO, N, A, LDA, VALUES, WORK, RWORK, INFO },
                1 << A | 1 << VALUES },
    [SYEVR] = { "syevr", "heevr", { LAYOUT, JOBZ, RANGE, UPLO, N, A, LDA, VL, VU, IL, IU, ABSTOL, FOUND,
                                    VALUES, Z, LDZ, ISUPPZ, INFO },
                1 << FOUND | 1 << VALUES | 1 << Z | 1 << ISUPPZ },
    [SYGVD] = { "sygvd", "hegvd", { LAYOUT, ITYPE, JOBZ, UPLO, N, A, LDA, B, LDB, VALUES, INFO },
                1 << A | 1 << B | 1 << VALUES },
    [SYGV]  = { "sygv",  "hegv",  { LAYOUT, ITYPE, JOBZ, UPLO, N, A, LDA, B, LDB, VALUES, WORK, RWORK, INFO },
                1 << A | 1 << B | 1 << VALUES },
    [GESDD] = { "gesdd", NULL, { LAYOUT, JOBZ, M, N, A, LDA, VALUES, U, LDU, VT, LDVT, INFO },
                1 << A | 1 << VALUES | 1 << U | 1 << VT },
    [GESVD] = { "gesvd", NULL, { LAYOUT, JOBU, JOBVT, M, N, A, LDA, VALUES, U, LDU, VT, LDVT, WORK, RWORK,
                                 INFO },
                1 << A | 1 << VALUES | 1 << U | 1 << VT },
    [GELSD] = { "gelsd", NULL, { LAYOUT, M, N, NRHS, A, LDA, B, LDB, VALUES, RCOND, RANK, WORK, RWORK, IWORK,
                                 INFO },
                1 << B | 1 << VALUES | 1 << RANK },
};

static const char *const argument_names[ARGUMENT_COUNT] = {
    [A] = "a", [B] = "b", [Z] = "z", [U] = "u", [VT] = "vt", [TAU] = "tau", [IPIV] = "ipiv",
    [FOUND] = "found", [ISUPPZ] = "isuppz", [RANK] = "rank", [INFO] = "info",
    [LAYOUT] = "layout", [SIDE] = "side", [UPLO] = "uplo", [TRANS] = "trans", [DIAG] = "diag",
    [JOBZ] = "jobz", [JOBU] = "jobu", [JOBVT] = "jobvt", [RANGE] = "range", [ITYPE] = "itype",
    [M] = "m", [N] = "n", [K] = "k", [NRHS] = "nrhs", [IL] = "il", [IU] = "iu",
    [LDA] = "lda", [LDB] = "ldb", [LDZ] = "ldz", [LDU] = "ldu", [LDVT] = "ldvt",
    [VL] = "vl", [VU] = "vu", [ABSTOL] = "abstol", [RCOND] = "rcond",
};
/* clang-format on */

void routine_name(enum routine routine, const struct precision *precision, char name[NAME_SIZE])
{
    const struct signature *s = &signatures[routine];

    snprintf(name, NAME_SIZE, "%c%s", precision->letter,
             precision->is_complex && s->complex_name ? s->complex_name : s->name);
}

const char *argument_name(enum routine routine, enum argument argument)
{
    if (routine == ORMQR && (argument == B || argument == LDB))
        return argument == B ? "c" : "ldc";
    if (argument == VALUES)
        return takes(routine, M) ? "s" : "w";
    return argument_names[argument];
}

bool takes(enum routine routine, enum argument argument)
{
    for (const enum argument *a = signatures[routine].arguments; *a; a++)
        if (*a == argument)
            return true;
    return false;
}

bool writes(enum routine routine, enum argument operand)
{
    return operand == INFO || signatures[routine].outputs & 1U << operand;
}
