#include "daemon/tune/probe.h"

#include <stdio.h>

#include "daemon/blas/pack.h"
#include "protocol/util.h"

enum { GUARD_BYTES = 4096, ALIGNED_ELEMENTS = 16, BAND_BELOW = 37, BAND_ABOVE = 5 };

enum quirk {
    TRANS_A = 1 << 0,
    TRANS_B = 1 << 1,
    MISALIGNED = 1 << 2, /* odd offsets and leading dimensions */
    STRIDED = 1 << 3,    /* increments of 3 and -2 */
    UPPER = 1 << 4,
    RIGHT = 1 << 5,
    ZERO_BETA = 1 << 6,
};

/* A row is left out in the precisions that its routine lacks. A size of 0 closes a list. */
struct row {
    enum op op;
    int m, n, k;
    unsigned quirks;
};

/*
 * The sizes are prime: above the usual tiles, and multiples of none. In the first four rows they
 * are four times a prime, for the variants that load whole vectors only.
 */
static const struct row gemm_rows[] = {
    { OP_GEMM, 164, 148, 68, 0 },
    { OP_GEMM, 148, 164, 76, TRANS_A },
    { OP_GEMM, 172, 148, 44, TRANS_B | ZERO_BETA },
    { OP_GEMM, 148, 172, 52, TRANS_A | TRANS_B },
    { OP_GEMM, 263, 257, 37, 0 },
    { OP_GEMM, 137, 131, 41, TRANS_A | TRANS_B },
    { OP_GEMM, 541, 19, 131, MISALIGNED | ZERO_BETA },
    { OP_GEMM, 17, 523, 29, MISALIGNED | TRANS_A },
    { OP_GEMM, 67, 71, 263, MISALIGNED | TRANS_B },
    { OP_GEMM, 131, 137, 23, MISALIGNED | TRANS_A | TRANS_B },
    { OP_GEMM, 1, 1, 1, 0 },
    { OP_GEMM, 23, 19, 1103, 0 },
    { OP_GEMM, 7, 5, 4211, TRANS_A },
    { OP_SYRK, 1, 149, 19, 0 },
    { OP_SYMM, 67, 37, 1, UPPER },
    { 0 },
};

/* Each orientation, with a whole tile, edges, and more depth than the longest ring holds. */
static const struct row wgmma_rows[] = {
    { OP_GEMM, 263, 137, 587, 0 },
    { OP_GEMM, 263, 137, 331, TRANS_A | ZERO_BETA },
    { OP_GEMM, 263, 137, 331, TRANS_B },
    { OP_GEMM, 263, 263, 131, TRANS_A | TRANS_B },
    { OP_GEMM, 523, 263, 67, 0 },
    { OP_GEMM, 131, 269, 71, TRANS_A },
    { OP_GEMM, 269, 67, 37, TRANS_B | ZERO_BETA },
    { OP_GEMM, 67, 71, 263, MISALIGNED | TRANS_B },
    { OP_GEMM, 1, 1, 1, 0 },
    { OP_GEMM, 7, 5, 40009, TRANS_A },
    { OP_SYRK, 1, 149, 19, 0 },
    { 0 },
};

/* m, n and k are the height, the width and the channels. */
static const struct row image_rows[] = {
    { OP_IM2COL, 67, 131, 3, 0 },
    { OP_IM2COL, 3, 4211, 1, STRIDED | MISALIGNED },
    { OP_COL2IM, 67, 131, 3, STRIDED },
    { OP_COL2IM, 1, 1, 5, 0 },
    { 0 },
};

static const struct row copy_rows[] = {
    { OP_GEMM, 1103, 37, 37, 0 },
    { OP_GEMM, 3, 523, 523, MISALIGNED | ZERO_BETA },
    { OP_SYMM, 131, 131, 1, MISALIGNED },
    { OP_GEMM, 1, 1, 1, 0 },
    { 0 },
};

static const struct row transpose_rows[] = {
    { OP_GEMM, 263, 139, 139, TRANS_A },
    { OP_GEMM, 1103, 3, 3, TRANS_A | MISALIGNED },
    { OP_GEMM, 3, 523, 523, TRANS_A | ZERO_BETA },
    { 0 },
};

static const struct row map_rows[] = {
    { OP_AXPY, 1, 300007, 1, 0 },
    { OP_AXPY, 1, 70001, 1, MISALIGNED },
    { OP_AXPY, 1, 20011, 1, STRIDED },
    { OP_AXPY, 1, 1, 1, 0 },
    { 0 },
};

static const struct row reduce_rows[] = {
    { OP_DOT, 1, 300007, 1, 0 },           { OP_DOTU, 1, 300007, 1, 0 },
    { OP_DOT, 1, 20011, 1, STRIDED },      { OP_DOTU, 1, 20011, 1, STRIDED },
    { OP_ASUM, 1, 5003, 1, MISALIGNED },   { OP_ASUM, 1, 1, 1, 0 },
    { OP_IAMAX, 1, 70001, 1, MISALIGNED }, { 0 },
};

static const struct row gemv_rows[] = {
    { OP_GEMV, 4211, 37, 1, 0 },
    { OP_GEMV, 4211, 37, 1, TRANS_A | ZERO_BETA },
    { OP_GEMV, 67, 2053, 1, MISALIGNED | ZERO_BETA },
    { OP_GEMV, 263, 523, 1, MISALIGNED | TRANS_A | STRIDED },
    { OP_GEMV, 1, 1, 1, 0 },
    { OP_GBMV, 263, 257, 1, STRIDED },
    { OP_GBMV, 257, 263, 1, TRANS_A },
    { OP_SYMV, 1, 263, 1, UPPER },
    { OP_HEMV, 1, 263, 1, UPPER },
    { OP_SPMV, 1, 139, 1, 0 },
    { OP_HPMV, 1, 139, 1, 0 },
    { 0 },
};

static const struct row ger_rows[] = {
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

static const struct row triangle_rows[] = {
    { OP_TRSV, 1, 523, 1, 0 },
    { OP_TRSV, 1, 263, 1, UPPER | TRANS_A | STRIDED },
    { OP_TPSV, 1, 139, 1, UPPER },
    { OP_TRSM, 263, 67, 1, 0 },
    { OP_TRSM, 131, 139, 1, RIGHT | UPPER | MISALIGNED },
    { OP_TRMM, 263, 37, 1, UPPER | MISALIGNED },
    { OP_TRSM, 1, 1, 1, 0 },
    { 0 },
};

static const struct {
    const struct row *checks;
    enum op timed[2]; /* real and complex */
} suites[FAMILY_COUNT] = {
    [FAMILY_GEMM_TILED] = { gemm_rows, { OP_GEMM, OP_GEMM } },
    [FAMILY_GEMM_CPU] = { gemm_rows, { OP_GEMM, OP_GEMM } },
    [FAMILY_GEMM_MMA] = { gemm_rows, { OP_GEMM, OP_GEMM } },
    [FAMILY_COPY] = { copy_rows, { OP_GEMM, OP_GEMM } },
    [FAMILY_TRANSPOSE] = { transpose_rows, { OP_GEMM, OP_GEMM } },
    [FAMILY_MAP] = { map_rows, { OP_AXPY, OP_AXPY } },
    [FAMILY_REDUCE] = { reduce_rows, { OP_DOT, OP_DOTU } },
    [FAMILY_GEMV] = { gemv_rows, { OP_GEMV, OP_GEMV } },
    [FAMILY_GER] = { ger_rows, { OP_GER, OP_GERU } },
    [FAMILY_TRIANGLE] = { triangle_rows, { OP_TRSM, OP_TRSM } },
    [FAMILY_IMAGE] = { image_rows, { OP_IM2COL, OP_IM2COL } },
    [FAMILY_GEMM_WGMMA] = { wgmma_rows, { OP_GEMM } },
};

static struct call call_of(struct row row, enum precision precision)
{
    const struct routine *routine = &routines[row.op];
    const int64_t trans_a = row.quirks & TRANS_A ? BLASD_CONJ_TRANS : BLASD_NO_TRANS;
    const int64_t roomy = MIB;
    struct call call = {
        .op = row.op,
        .precision = precision,
        .layout = BLASD_COL_MAJOR,
        .side = row.quirks & RIGHT ? BLASD_RIGHT : BLASD_LEFT,
        .uplo = row.quirks & UPPER ? BLASD_UPPER : BLASD_LOWER,
        .trans = trans_a,
        .transa = trans_a,
        .transb = row.quirks & TRANS_B ? BLASD_TRANS : BLASD_NO_TRANS,
        .diag = BLASD_NON_UNIT,
        .m = row.m,
        .n = row.n,
        .k = row.k,
        .kl = BAND_BELOW,
        .ku = BAND_ABOVE,
        .mode = BLASD_CROSS_CORRELATION,
        .channels = row.k,
        .height = row.m,
        .width = row.n,
        .kernel_h = 3,
        .kernel_w = 3,
        .pad_h = 1,
        .pad_w = 1,
        .stride_h = row.quirks & STRIDED ? 3 : 1,
        .stride_w = row.quirks & STRIDED ? 2 : 1,
        .dilation_h = 1,
        .dilation_w = 1,
        .lda = roomy,
        .ldb = roomy,
        .ldc = roomy,
        .incx = row.quirks & STRIDED ? 3 : 1,
        .incy = row.quirks & STRIDED ? -2 : 1,
        .alpha = { 2, routine_scalar_is_complex(routine, precision, P_ALPHA) },
        .beta = { row.quirks & ZERO_BETA ? 0 : -3, 0 },
    };

    for (enum param p = P_LAYOUT; p < P_ROTATION; p++) {
        if (routine_position(routine, p))
            continue;
        if (param_is_integer(p))
            call.integer[p] = 0;
        else
            call.scalar[p - P_ALPHA] = (struct scalar){ 0, 0 };
    }
    for (enum operand i = OPERAND_A; i <= OPERAND_C; i++) {
        if (call.integer[P_LDA + i])
            call.integer[P_LDA + i] = round_up(call_footprint(&call, i).rows, ALIGNED_ELEMENTS) +
                                      (row.quirks & MISALIGNED ? 1 : 0);
    }
    return call;
}

static struct probe probe_of(struct row row, enum family_id family, enum precision precision)
{
    struct probe probe = {
        .call = call_of(row, precision),
        .pack_only = family == FAMILY_COPY || family == FAMILY_TRANSPOSE,
    };

    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        const int64_t element = call_footprint(&probe.call, i).element;

        probe.offsets[i] = GUARD_BYTES + (row.quirks & MISALIGNED ? element : 0);
    }
    return probe;
}

int probes_for_checking(enum family_id family, enum precision precision,
                        struct probe out[MAX_PROBES])
{
    int count = 0;

    for (const struct row *row = suites[family].checks; row->n; row++) {
        if (precision_in(precision, routines[row->op].precisions))
            out[count++] = probe_of(*row, family, precision);
    }
    return count;
}

struct probe probe_for_timing(enum family_id family, enum precision precision, enum size_class size,
                              const struct device_info *device)
{
    struct row row = { .op = suites[family].timed[precision_is_complex(precision)] };
    const int level = routines[row.op].level;
    const bool packs = family == FAMILY_COPY || family == FAMILY_TRANSPOSE;
    const int edge = (device->is_cpu && level == 3 && !packs ? 128 : 512) << size;
    struct probe probe;

    row.m = row.k = edge;
    row.n = level == 1 ? edge * edge : edge;
    if (family == FAMILY_IMAGE) /* so that its columns have about edge * edge elements */
        row = (struct row){ row.op, edge / 24, edge / 24, 64, 0 };
    row.quirks = family == FAMILY_TRANSPOSE ? TRANS_A : 0;
    probe = probe_of(row, family, precision);
    /* The operands of a timed call are tiny, and not to be divided by. */
    if (probe.call.diag)
        probe.call.diag = BLASD_UNIT;
    return probe;
}

void probe_describe(const struct probe *probe, char text[PROBE_TEXT_SIZE])
{
    if (probe->pack_only)
        snprintf(text, PROBE_TEXT_SIZE, "packing m=%lld n=%lld", (long long)probe->call.m,
                 (long long)probe->call.n);
    else
        call_describe(&probe->call, text, PROBE_TEXT_SIZE);
}

double probe_work(const struct probe *probe, const char **unit)
{
    /* A is read, its copy is written and read, and C is read and written. */
    enum { PACKING_PASSES = 5 };
    const struct call *call = &probe->call;
    const bool arithmetic = routines[call->op].level == 3 && !probe->pack_only;

    *unit = arithmetic ? "GFLOP/s" : "GB/s";
    if (probe->pack_only)
        return 1e-9 *
               (double)(PACKING_PASSES * call->m * call->n * precision_size(call->precision));
    return 1e-9 * (arithmetic ? call_flops(call) : call_traffic(call));
}

struct view probe_view(const struct probe *probe, enum operand operand)
{
    const int64_t element = call_footprint(&probe->call, operand).element;

    return view_of_operand(&probe->call, operand, probe->offsets[operand] / element);
}

int64_t probe_bytes(const struct probe *probe, enum operand operand)
{
    const struct footprint footprint = call_footprint(&probe->call, operand);

    if (!footprint.access)
        return 0;
    return probe->offsets[operand] + footprint_extent(&footprint) + GUARD_BYTES;
}

blasd_status probe_plan(const struct probe *probe, const struct device_info *device,
                        const struct params *params, struct plan *plan, struct error *err)
{
    const struct call *call = &probe->call;

    if (!probe->pack_only)
        return plan_call(plan, call, probe->offsets, device, params, err);

    *plan = (struct plan){ .device = device, .params = params, .precision = call->precision };
    const struct view packed = pack(plan, probe_view(probe, OPERAND_A));

    add_slices(plan, call->alpha, call->precision == PREC_H ? widen(plan, packed) : packed,
               call->beta, probe_view(probe, OPERAND_C));
    if (!plan->status)
        return BLASD_OK;
    error_set(err, plan->status, "planning a copy: %s", status_text(plan->status));
    plan_release(plan);
    return err->status;
}
