/* The probes of the kernels that map and reduce vectors. */
#include "daemon/trial/probes/exact.h"

static const struct probe_case map_checks[] = {
    { OP_AXPY, 1, 300007, 1, 0 },
    { OP_AXPY, 1, 70001, 1, MISALIGNED },
    { OP_AXPY, 1, 20011, 1, STRIDED },
    { OP_AXPY, 1, 1, 1, 0 },
    { 0 },
};

static const struct probe_case reduce_checks[] = {
    { OP_DOT, 1, 300007, 1, 0 },           { OP_DOTU, 1, 300007, 1, 0 },
    { OP_DOT, 1, 20011, 1, STRIDED },      { OP_DOTU, 1, 20011, 1, STRIDED },
    { OP_ASUM, 1, 5003, 1, MISALIGNED },   { OP_ASUM, 1, 1, 1, 0 },
    { OP_IAMAX, 1, 70001, 1, MISALIGNED }, { 0 },
};

static struct probe_case map_timed(enum precision precision, int edge)
{
    (void)precision;
    return (struct probe_case){ OP_AXPY, 1, edge * edge, 1 };
}

static struct probe_case reduce_timed(enum precision precision, int edge)
{
    return (struct probe_case){ precision_is_complex(precision) ? OP_DOTU : OP_DOT, 1, edge * edge,
                                1 };
}

static blasd_status expect_reduction(const struct probe *probe, struct reference *reference,
                                     struct error *err)
{
    const struct host_call wanted = host_call_of(&probe->call, reference->wanted, probe->offsets);

    if (!routine_finds_index(&routines[probe->call.op]))
        return expect_definition(probe, reference, err);
    *(int64_t *)host_operand(&wanted, P_RESULT)->data = definition_search(&wanted);
    return BLASD_OK;
}

const struct probe_suite map_suite = {
    .checks = map_checks,
    .timed = map_timed,
    .expect = expect_definition,
    .compare = compare_exactly,
};

const struct probe_suite reduce_suite = {
    .checks = reduce_checks,
    .timed = reduce_timed,
    .expect = expect_reduction,
    .compare = compare_exactly,
};
