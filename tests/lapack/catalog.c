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
};

static const char *const argument_names[ARGUMENT_COUNT] = {
    [A] = "a", [B] = "b", [TAU] = "tau", [IPIV] = "ipiv", [INFO] = "info",
    [LAYOUT] = "layout", [SIDE] = "side", [UPLO] = "uplo", [TRANS] = "trans", [DIAG] = "diag",
    [M] = "m", [N] = "n", [K] = "k", [NRHS] = "nrhs", [LDA] = "lda", [LDB] = "ldb",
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
