#include "tests/conformance/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "protocol/util/util.h"

/* clang-format off */
const char *const argument_names[ARGUMENT_COUNT] = {
    [LAYOUT] = "layout", "side", "uplo", "trans", "transb", "diag",
    [M] = "m", "n", "k", "kl", "ku",
    [ALPHA] = "alpha", "beta", "c", "s", "rotation",
    [A] = "A", "B", "C", "x", "y", "result",
};

static const struct row {
    const char *name; /* with ? for the precision's letter */
    const char *letters;
    enum argument arguments[MAX_ARGUMENTS + 1];
    unsigned traits;
} rows[] = {
    { "?swap",  "sdcz", { N, X, Y }, WRITES_BOTH },
    { "?copy",  "sdcz", { N, X, Y }, COPIES },
    { "?scal",  "sdcz", { N, ALPHA, X }, 0 },
    { "csscal", "c",    { N, ALPHA, X }, REAL_ALPHA },
    { "zdscal", "z",    { N, ALPHA, X }, REAL_ALPHA },
    { "?axpy",  "sdcz", { N, ALPHA, X, Y }, 0 },
    { "?axpby", "sdcz", { N, ALPHA, X, BETA, Y }, 0 },
    { "?rot",   "sd",   { N, X, Y, COS, SIN }, WRITES_BOTH },
    { "csrot",  "c",    { N, X, Y, COS, SIN }, WRITES_BOTH },
    { "zdrot",  "z",    { N, X, Y, COS, SIN }, WRITES_BOTH },
    { "?rotm",  "sd",   { N, X, Y, ROTATION }, WRITES_BOTH },
    { "?dot",   "sd",   { N, X, Y, RESULT }, 0 },
    { "?dotu",  "cz",   { N, X, Y, RESULT }, 0 },
    { "?dotc",  "cz",   { N, X, Y, RESULT }, 0 },
    { "sdsdot", "s",    { N, ALPHA, X, Y, RESULT }, SUMS_IN_DOUBLE },
    { "dsdot",  "s",    { N, X, Y, RESULT }, SUMS_IN_DOUBLE | GIVES_DOUBLE },
    { "?nrm2",  "sd",   { N, X, RESULT }, GIVES_NORM },
    { "scnrm2", "c",    { N, X, RESULT }, GIVES_NORM },
    { "dznrm2", "z",    { N, X, RESULT }, GIVES_NORM },
    { "?asum",  "sd",   { N, X, RESULT }, GIVES_SUM },
    { "scasum", "c",    { N, X, RESULT }, GIVES_SUM },
    { "dzasum", "z",    { N, X, RESULT }, GIVES_SUM },
    { "i?amax", "sdcz", { N, X, RESULT }, GIVES_INDEX },

    { "?gemv",  "sdcz", { LAYOUT, TRANS, M, N, ALPHA, A, X, BETA, Y }, 0 },
    { "?gbmv",  "sdcz", { LAYOUT, TRANS, M, N, KL, KU, ALPHA, A, X, BETA, Y }, BANDED },
    { "?symv",  "sd",   { LAYOUT, UPLO, N, ALPHA, A, X, BETA, Y }, 0 },
    { "?sbmv",  "sd",   { LAYOUT, UPLO, N, K, ALPHA, A, X, BETA, Y }, BANDED },
    { "?spmv",  "sd",   { LAYOUT, UPLO, N, ALPHA, A, X, BETA, Y }, PACKED },
    { "?hemv",  "cz",   { LAYOUT, UPLO, N, ALPHA, A, X, BETA, Y }, HERMITIAN },
    { "?hbmv",  "cz",   { LAYOUT, UPLO, N, K, ALPHA, A, X, BETA, Y }, HERMITIAN | BANDED },
    { "?hpmv",  "cz",   { LAYOUT, UPLO, N, ALPHA, A, X, BETA, Y }, HERMITIAN | PACKED },
    { "?trmv",  "sdcz", { LAYOUT, UPLO, TRANS, DIAG, N, A, X }, 0 },
    { "?tbmv",  "sdcz", { LAYOUT, UPLO, TRANS, DIAG, N, K, A, X }, BANDED },
    { "?tpmv",  "sdcz", { LAYOUT, UPLO, TRANS, DIAG, N, A, X }, PACKED },
    { "?trsv",  "sdcz", { LAYOUT, UPLO, TRANS, DIAG, N, A, X }, SOLVES },
    { "?tbsv",  "sdcz", { LAYOUT, UPLO, TRANS, DIAG, N, K, A, X }, SOLVES | BANDED },
    { "?tpsv",  "sdcz", { LAYOUT, UPLO, TRANS, DIAG, N, A, X }, SOLVES | PACKED },
    { "?ger",   "sd",   { LAYOUT, M, N, ALPHA, X, Y, A }, 0 },
    { "?geru",  "cz",   { LAYOUT, M, N, ALPHA, X, Y, A }, 0 },
    { "?gerc",  "cz",   { LAYOUT, M, N, ALPHA, X, Y, A }, 0 },
    { "?syr",   "sd",   { LAYOUT, UPLO, N, ALPHA, X, A }, 0 },
    { "?spr",   "sd",   { LAYOUT, UPLO, N, ALPHA, X, A }, PACKED },
    { "?her",   "cz",   { LAYOUT, UPLO, N, ALPHA, X, A }, HERMITIAN | REAL_ALPHA },
    { "?hpr",   "cz",   { LAYOUT, UPLO, N, ALPHA, X, A }, HERMITIAN | REAL_ALPHA | PACKED },
    { "?syr2",  "sd",   { LAYOUT, UPLO, N, ALPHA, X, Y, A }, 0 },
    { "?spr2",  "sd",   { LAYOUT, UPLO, N, ALPHA, X, Y, A }, PACKED },
    { "?her2",  "cz",   { LAYOUT, UPLO, N, ALPHA, X, Y, A }, HERMITIAN },
    { "?hpr2",  "cz",   { LAYOUT, UPLO, N, ALPHA, X, Y, A }, HERMITIAN | PACKED },

    { "?gemm",  "sdcz", { LAYOUT, TRANS, TRANSB, M, N, K, ALPHA, A, B, BETA, C }, 0 },
    { "?gemmt", "sdcz", { LAYOUT, UPLO, TRANS, TRANSB, N, K, ALPHA, A, B, BETA, C }, 0 },
    { "?symm",  "sdcz", { LAYOUT, SIDE, UPLO, M, N, ALPHA, A, B, BETA, C }, 0 },
    { "?hemm",  "cz",   { LAYOUT, SIDE, UPLO, M, N, ALPHA, A, B, BETA, C }, HERMITIAN },
    { "?syrk",  "sdcz", { LAYOUT, UPLO, TRANS, N, K, ALPHA, A, BETA, C }, 0 },
    { "?herk",  "cz",   { LAYOUT, UPLO, TRANS, N, K, ALPHA, A, BETA, C },
                        HERMITIAN | REAL_ALPHA | REAL_BETA },
    { "?syr2k", "sdcz", { LAYOUT, UPLO, TRANS, N, K, ALPHA, A, B, BETA, C }, 0 },
    { "?her2k", "cz",   { LAYOUT, UPLO, TRANS, N, K, ALPHA, A, B, BETA, C },
                        HERMITIAN | REAL_BETA },
    { "?trmm",  "sdcz", { LAYOUT, SIDE, UPLO, TRANS, DIAG, M, N, ALPHA, A, B }, 0 },
    { "?trsm",  "sdcz", { LAYOUT, SIDE, UPLO, TRANS, DIAG, M, N, ALPHA, A, B }, SOLVES },
};
/* clang-format on */

static struct routine instantiate(const struct row *row, enum precision precision)
{
    struct routine routine = { .precision = precision,
                               .arguments = row->arguments,
                               .traits = row->traits };

    for (int i = 0; row->name[i]; i++)
        routine.name[i] = row->name[i] == '?' ? *precision_name(precision) : row->name[i];
    return routine;
}

const struct routine *catalog(size_t *count)
{
    static struct routine routines[MAX_ROUTINES];
    static size_t known;

    if (!known)
        for (size_t i = 0; i < COUNT(rows); i++)
            for (enum precision p = 0; p < PREC_COUNT; p++)
                if (strstr(rows[i].letters, precision_name(p)))
                    routines[known++] = instantiate(&rows[i], p);
    *count = known;
    return routines;
}

const struct routine *catalog_find(const char *name)
{
    size_t count;
    const struct routine *routines = catalog(&count);

    for (size_t i = 0; i < count; i++)
        if (strcmp(routines[i].name, name) == 0)
            return &routines[i];
    abort();
}

bool routine_takes(const struct routine *routine, enum argument argument)
{
    for (const enum argument *a = routine->arguments; *a; a++)
        if (*a == argument)
            return true;
    return false;
}

int routine_level(const struct routine *routine)
{
    return !routine_takes(routine, A) ? 1 : routine_takes(routine, X) ? 2 : 3;
}

enum precision routine_type_of(const struct routine *routine, enum argument argument)
{
    const unsigned traits = routine->traits;

    if (argument == RESULT && traits & (GIVES_DOUBLE | GIVES_INDEX))
        return PREC_D;
    if (argument == COS || argument == SIN || (argument == ALPHA && traits & REAL_ALPHA) ||
        (argument == BETA && traits & REAL_BETA) ||
        (argument == RESULT && traits & (GIVES_SUM | GIVES_NORM)))
        return precision_real(routine->precision);
    return routine->precision;
}
