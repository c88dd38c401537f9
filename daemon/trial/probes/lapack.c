/* The probes of LAPACK's kernels. */
#include "daemon/trial/probes/residual.h"

/* More rows than ROWS can leave to one work-group, or than a GPU's waiting groups usually hold. */
enum { TALL = 70001 };

/* 67 columns are more than the widest panel, and 263 more than the largest diagonal block. */
static const struct probe_case lu_checks[] = {
    { OP_GETRF, 1103, 67, 1, 0 },
    { OP_GETRF, TALL, 5, 1, MISALIGNED },
    { OP_GETRF, 67, 139, 1, SINGULAR },
    { OP_GETRF, 523, 7, 1, BY_ROWS },
    { OP_GETRS, 1, 71, 11, TRANS_A },
    { OP_GETRF, 1, 1, 1, 0 },
    { 0 },
};

static const struct probe_case cholesky_checks[] = {
    { OP_POTRF, 1, 263, 1, 0 },
    { OP_POTRF, 1, 61, 1, UPPER | MISALIGNED },
    { OP_POTRF, 1, 131, 1, SINGULAR },
    { OP_POTRF, 1, 1, 1, 0 },
    { 0 },
};

static const struct probe_case qr_checks[] = {
    { OP_GEQRF, 1103, 67, 1, 0 },
    { OP_GEQRF, TALL, 5, 1, MISALIGNED },
    { OP_GEQRF, 67, 263, 1, 0 },
    { OP_GEQRF, 523, 2, 1, BY_ROWS },
    { OP_ORGQR, 71, 37, 29, 0 },
    { OP_GEQRF, 1, 1, 1, 0 },
    { 0 },
};

static const struct probe_case auxiliary_checks[] = {
    { OP_GELS, 4211, 2, 3, NEAR_OVERFLOW },
    { OP_GELS, 37, 2, 1, TRANS_A | MISALIGNED },
    { OP_TRTRS, 1, 1103, 1, SINGULAR },
    { OP_TRTRS, 1, 1, 1, 0 },
    { OP_GELSD, 37, 19, 3, 0 },
    { OP_GESDD, 7, 523, 1, THIN_VECTORS | BY_ROWS },
    { OP_SYEVR, 1, 71, 29, MISALIGNED },
    { 0 },
};

/* 139 columns are more than the widest panel, and 1031 more than the largest tile. */
static const struct probe_case two_sided_checks[] = {
    { OP_SYEVD, 1, 139, 1, UPPER },
    { OP_GESDD, 139, 139, 1, 0 },
    { OP_SYEVD, 1, 1031, 1, VALUES_ALONE },
    { OP_GESDD, 263, 263, 1, VALUES_ALONE },
    { OP_SYEVD, 1, 1, 1, 0 },
    { OP_GESDD, 2, 2, 1, 0 },
    { 0 },
};

/* 523 vectors are more than the largest BLOCK. */
static const struct probe_case secular_checks[] = {
    { OP_SYEVD, 1, 128, 1, TOEPLITZ },
    { OP_GESDD, 67, 67, 1, 0 },
    { OP_SYEVD, 1, 523, 1, 0 },
    { OP_SYEVD, 1, 1, 1, 0 },
    { 0 },
};

static struct probe_case lu_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_GETRF, edge, edge, 1 };
}

static struct probe_case cholesky_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_POTRF, 1, edge, 1 };
}

static struct probe_case qr_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_GEQRF, edge, edge, 1 };
}

/* Only in a narrow problem do the norms take much of the time. */
static struct probe_case auxiliary_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_GELS, edge * edge / NARROW_COLUMNS, NARROW_COLUMNS, 1 };
}

/* For the values alone, the reduction takes nearly all of the time. */
static struct probe_case two_sided_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_SYEVD, 1, edge, 1, VALUES_ALONE };
}

static struct probe_case secular_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_SYEVD, 1, edge, 1 };
}

const struct probe_suite lu_suite = { lu_checks, lu_timed, .compute_bound = true, BY_RESIDUAL };
const struct probe_suite cholesky_suite = { cholesky_checks, cholesky_timed, .compute_bound = true,
                                            BY_RESIDUAL };
const struct probe_suite qr_suite = { qr_checks, qr_timed, .compute_bound = true, BY_RESIDUAL };
const struct probe_suite auxiliary_suite = { auxiliary_checks, auxiliary_timed, BY_RESIDUAL };
const struct probe_suite two_sided_suite = { two_sided_checks, two_sided_timed,
                                             .compute_bound = true, BY_RESIDUAL };
const struct probe_suite secular_suite = { secular_checks, secular_timed, .compute_bound = true,
                                           BY_RESIDUAL };
