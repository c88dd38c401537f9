/* The probes of the kernels for matrix-vector products and for rank-1 updates. */
#include "daemon/trial/probes/exact.h"

static const struct probe_case gemv_checks[] = {
    { OP_GEMV, 4211, 37, 1, 0 },
    { OP_GEMV, 4211, 37, 1, TRANS_A | ZERO_BETA },
    { OP_GEMV, 67, 2053, 1, MISALIGNED | ZERO_BETA },
    { OP_GEMV, 263, 523, 1, MISALIGNED | TRANS_A | STRIDED },
    { OP_GEMV, 1, 1, 1, 0 },
    { OP_GBMV, 263, 257, 1, STRIDED },
    { OP_GBMV, 257, 263, 1, TRANS_A },
    { OP_SBMV, 1, 263, 37, UPPER },
    { OP_HBMV, 1, 263, 37, UPPER },
    { OP_SPMV, 1, 139, 1, 0 },
    { OP_HPMV, 1, 139, 1, 0 },
    { 0 },
};

/* 1103 rows are more than the largest tile. */
static const struct probe_case symv_checks[] = {
    { OP_SYMV, 1, 1103, 1, 0 },
    { OP_HEMV, 1, 1103, 1, 0 },
    { OP_SYMV, 1, 523, 1, UPPER | ZERO_BETA },
    { OP_HEMV, 1, 523, 1, UPPER | ZERO_BETA },
    { OP_SYMV, 1, 263, 1, BY_ROWS | MISALIGNED | STRIDED },
    { OP_HEMV, 1, 263, 1, BY_ROWS | MISALIGNED | STRIDED },
    { OP_SYMV, 1, 1, 1, 0 },
    { OP_HEMV, 1, 1, 1, 0 },
    { 0 },
};

static const struct probe_case ger_checks[] = {
    { OP_GER, 4211, 37, 1, 0 },
    { OP_GERU, 4211, 37, 1, 0 },
    { OP_GER, 67, 1103, 1, MISALIGNED | STRIDED },
    { OP_GERU, 67, 1103, 1, MISALIGNED | STRIDED },
    { OP_SYR, 1, 263, 1, UPPER },
    { OP_HER, 1, 263, 1, UPPER },
    { OP_SPR, 1, 139, 1, 0 },
    { OP_HPR, 1, 139, 1, 0 },
    { 0 },
};

static struct probe_case gemv_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_GEMV, edge, edge, 1 };
}

static struct probe_case symv_timed(enum precision precision, int edge)
{
    return (struct probe_case){ precision_is_complex(precision) ? OP_HEMV : OP_SYMV, 1, edge, 1 };
}

static struct probe_case ger_timed(enum precision precision, int edge)
{
    return (struct probe_case){ precision_is_complex(precision) ? OP_GERU : OP_GER, edge, edge, 1 };
}

const struct probe_suite gemv_suite = {
    .checks = gemv_checks,
    .timed = gemv_timed,
    .expect = expect_definition,
    .compare = compare_exactly,
};

const struct probe_suite symv_suite = {
    .checks = symv_checks,
    .timed = symv_timed,
    .expect = expect_definition,
    .compare = compare_exactly,
};

const struct probe_suite ger_suite = {
    .checks = ger_checks,
    .timed = ger_timed,
    .expect = expect_definition,
    .compare = compare_exactly,
};
