/* The probes of the kernels that copy GEMM's operands. Each is a product with the identity. */
#include "daemon/trial/probes/exact.h"

static const struct probe_case copy_checks[] = {
    { OP_GEMM, 1103, 37, 37, 0 },
    { OP_GEMM, 3, 523, 523, MISALIGNED | ZERO_BETA },
    { OP_SYMM, 131, 131, 1, MISALIGNED },
    { OP_GEMM, 1, 1, 1, 0 },
    { 0 },
};

static const struct probe_case transpose_checks[] = {
    { OP_GEMM, 263, 139, 139, TRANS_A },
    { OP_GEMM, 1103, 3, 3, TRANS_A | MISALIGNED },
    { OP_GEMM, 3, 523, 523, TRANS_A | ZERO_BETA },
    { 0 },
};

static struct probe_case copy_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_GEMM, edge, edge, edge };
}

static struct probe_case transpose_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_GEMM, edge, edge, edge, TRANS_A };
}

static blasd_status expect_copy(const struct probe *probe, struct reference *reference,
                                struct error *err)
{
    struct host_call inputs = host_call_of(&probe->call, reference->images, probe->offsets);
    const struct host_call wanted = host_call_of(&probe->call, reference->wanted, probe->offsets);

    inputs.operands[routine_operand(&routines[probe->call.op], P_B)] =
        matrix_identity(probe->call.n);
    return expect_from(&inputs, &wanted, err);
}

const struct probe_suite copy_suite = {
    .checks = copy_checks,
    .timed = copy_timed,
    .pack_only = true,
    .expect = expect_copy,
    .compare = compare_exactly,
};

const struct probe_suite transpose_suite = {
    .checks = transpose_checks,
    .timed = transpose_timed,
    .pack_only = true,
    .expect = expect_copy,
    .compare = compare_exactly,
};
