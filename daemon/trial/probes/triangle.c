/* The probes of the triangular solves and products. */
#include "daemon/trial/probes/exact.h"

/* A diagonal this large keeps a solve well conditioned; its error is then a few roundings. */
enum { HEAVY_DIAGONAL = 1024, SOLVE_ROUNDINGS = 256 };

static const struct probe_case triangle_checks[] = {
    { OP_TRSV, 1, 523, 1, 0 },
    { OP_TRSV, 1, 263, 1, UPPER | TRANS_A | STRIDED },
    { OP_TPSV, 1, 139, 1, UPPER },
    { OP_TRSM, 263, 67, 1, 0 },
    { OP_TRSM, 131, 139, 1, RIGHT | UPPER | MISALIGNED },
    { OP_TRMM, 263, 37, 1, UPPER | MISALIGNED },
    { OP_TRSM, 1, 1, 1, 0 },
    { 0 },
};

static struct probe_case triangle_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_TRSM, edge, edge, 1 };
}

static const struct probe_case substitution_checks[] = {
    { OP_TRSV, 1, 523, 1, 0 },
    { OP_TRSV, 1, 263, 1, UPPER | TRANS_A | STRIDED },
    { OP_TRSM, 263, 2, 1, UPPER | MISALIGNED },
    { 0 },
};

static struct probe_case substitution_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_TRSV, 1, edge, 1 };
}

static bool solves(const struct probe *probe)
{
    return routines[probe->call.op].steps != DIM_ONE;
}

static void add_to_diagonal(const struct matrix *a, double value)
{
    for (int64_t i = 0; i < matrix_rows(a); i++)
        matrix_set(a, i, i, matrix_at(a, i, i) + value);
}

/* A solve is posed backwards. The random numbers become X, its input A X, its result alpha X. */
static blasd_status expect_triangle(const struct probe *probe, struct reference *reference,
                                    struct error *err)
{
    const struct host_call inputs = host_call_of(&probe->call, reference->images, probe->offsets);
    const struct host_call wanted = host_call_of(&probe->call, reference->wanted, probe->offsets);
    const int output = routine_sole_output(&routines[probe->call.op]);
    const struct matrix *x = &wanted.operands[output];
    const double complex alpha = definition_alpha(&probe->call);

    if (!solves(probe))
        return expect_from(&inputs, &wanted, err);
    add_to_diagonal(host_operand(&inputs, P_A), HEAVY_DIAGONAL);
    add_to_diagonal(host_operand(&wanted, P_A), HEAVY_DIAGONAL);
    for (int64_t j = 0; j < matrix_columns(x); j++)
        for (int64_t i = 0; i < matrix_rows(x); i++)
            matrix_set(&inputs.operands[output], i, j, definition_times_a(&wanted, x, i, j).value);
    for (int64_t j = 0; j < matrix_columns(x); j++)
        for (int64_t i = 0; i < matrix_rows(x); i++)
            matrix_set(x, i, j, alpha * matrix_at(x, i, j));
    return BLASD_OK;
}

static blasd_status compare_triangle(const struct probe *probe, const struct reference *reference,
                                     struct error *err)
{
    const double epsilon = precision_epsilon(probe->call.precision);

    return compare_within(probe, reference, solves(probe) ? SOLVE_ROUNDINGS * epsilon : 0, err);
}

const struct probe_suite triangle_suite = {
    .checks = triangle_checks,
    .timed = triangle_timed,
    .compute_bound = true,
    .expect = expect_triangle,
    .compare = compare_triangle,
};

const struct probe_suite substitution_suite = {
    .checks = substitution_checks,
    .timed = substitution_timed,
    .expect = expect_triangle,
    .compare = compare_triangle,
};
