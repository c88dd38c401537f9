/*
 * Inputs are small whole numbers, so every sum is exact in any order, and a single term that is
 * lost or counted twice stands out. Only a solve rounds.
 */
#include "daemon/tune/reference.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A diagonal this heavy keeps a solve well conditioned; its error is then a few roundings. */
enum { HEAVY_DIAGONAL = 1024, SOLVE_ROUNDINGS = 256 };

struct matrix {
    struct shape shape;
    enum precision precision;
    void *data;
};

static const struct scalar zero = { 0, 0 }, one = { 1, 0 };

static struct scalar multiply_add(struct scalar a, struct scalar b, struct scalar c)
{
    return (struct scalar){ a.re * b.re - a.im * b.im + c.re, a.re * b.im + a.im * b.re + c.im };
}

static struct scalar get(const struct matrix *m, int64_t i, int64_t j)
{
    const struct shape *s = &m->shape;
    const bool mirrored = !shape_stores(s, i, j), hermitian = s->mirror == MIRROR_HERMITIAN;
    struct scalar value;

    if (i == j && s->unit_diag)
        return one;
    if (mirrored && s->mirror == MIRROR_NONE)
        return zero;
    value =
        scalar_load(m->precision, m->data, mirrored ? shape_index(s, j, i) : shape_index(s, i, j));
    if (hermitian && i == j)
        value.im = 0;
    if (s->conj != (hermitian && mirrored))
        value.im = -value.im;
    return value;
}

static void put(const struct matrix *m, int64_t i, int64_t j, struct scalar value)
{
    scalar_store(m->precision, m->data, shape_index(&m->shape, i, j), value);
}

static struct matrix transposed(struct matrix m)
{
    m.shape = view_transposed((struct view){ .shape = m.shape }).shape;
    return m;
}

static struct matrix identity(int64_t n)
{
    return (struct matrix){ .shape = { .rows = n, .cols = n, .unit_diag = 1 } };
}

/* out = alpha P Q + beta old, in the elements that `out` stores. */
static void product(struct matrix out, struct scalar alpha, struct matrix p, struct matrix q,
                    struct scalar beta, struct matrix old)
{
    for (int64_t j = 0; j < out.shape.cols; j++) {
        for (int64_t i = 0; i < out.shape.rows; i++) {
            struct scalar sum = zero, kept = zero;

            if (!shape_stores(&out.shape, i, j))
                continue;
            for (int64_t k = 0; k < p.shape.cols; k++)
                sum = multiply_add(get(&p, i, k), get(&q, k, j), sum);
            if (!scalar_is(beta, 0))
                kept = multiply_add(beta, get(&old, i, j), zero);
            put(&out, i, j, multiply_add(alpha, sum, kept));
        }
    }
}

/* From -3 to 3, but never 0. */
static double draw(unsigned *seed)
{
    const int value = rand_r(seed) / 8 % 6 - 3;

    return value < 0 ? value : value + 1;
}

static void fill(struct matrix m, bool heavy_diagonal, unsigned *seed)
{
    for (int64_t j = 0; j < m.shape.cols; j++) {
        for (int64_t i = 0; i < m.shape.rows; i++) {
            struct scalar value = { draw(seed), 0 };

            value.im = draw(seed);
            value.re += heavy_diagonal && i == j ? HEAVY_DIAGONAL : 0;
            if (shape_stores(&m.shape, i, j))
                put(&m, i, j, value);
        }
    }
}

static bool solves(const struct call *call)
{
    return call->op == OP_TRSV || call->op == OP_TPSV || call->op == OP_TRSM;
}

static void sum_magnitudes(const struct call *call, struct matrix x, struct matrix result)
{
    double sum = 0, largest = -1;
    int64_t first_largest = 0;

    for (int64_t i = 0; i < x.shape.rows; i++) {
        const struct scalar value = get(&x, i, 0);
        const double magnitude = fabs(value.re) + fabs(value.im);

        sum += magnitude;
        first_largest = magnitude > largest ? i : first_largest;
        largest = fmax(largest, magnitude);
    }
    if (call->op == OP_IAMAX)
        ((int64_t *)result.data)[result.shape.offset] = first_largest;
    else
        put(&result, 0, 0, (struct scalar){ sum, 0 });
}

/* out = alpha A in, or alpha in A. */
static void apply_triangle(const struct call *call, struct matrix out, struct scalar alpha,
                           struct matrix a, struct matrix in)
{
    const bool right = call->side == BLASD_RIGHT;

    product(out, alpha, right ? in : a, right ? a : in, zero, in);
}

/* Works backwards: the drawn numbers become the solution, and their product the input. */
static void pose_system(const struct call *call, struct matrix a, struct matrix input,
                        struct matrix solution)
{
    apply_triangle(call, input, one, a, solution);
    if (call->op == OP_TRSM)
        product(solution, zero, identity(0), identity(0), call->alpha, solution);
}

/* For a cross-correlation with no dilation, as the probes are. */
static void match_pixels(const struct call *call, struct matrix image, struct matrix columns)
{
    const int64_t across = call_positions(call, P_WIDTH), taps = call->kernel_h * call->kernel_w;

    for (int64_t j = 0; j < columns.shape.cols; j++) {
        for (int64_t i = 0; i < columns.shape.rows; i++) {
            const int64_t y = i / across * call->stride_h + j % taps / call->kernel_w - call->pad_h;
            const int64_t x = i % across * call->stride_w + j % call->kernel_w - call->pad_w;
            const bool inside = y >= 0 && y < call->height && x >= 0 && x < call->width;
            const struct scalar pixel = inside ? get(&image, y * call->width + x, j / taps) : zero;

            if (call->op == OP_IM2COL)
                put(&columns, i, j, pixel);
            else if (inside)
                put(&image, y * call->width + x, j / taps,
                    multiply_add(one, get(&columns, i, j), pixel));
        }
    }
}

static void compute(const struct probe *probe, const struct matrix in[], const struct matrix out[])
{
    const struct call *call = &probe->call;
    const struct scalar alpha = call->alpha, beta = call->beta;
    const struct matrix a = in[OPERAND_A], b = in[OPERAND_B], c = in[OPERAND_C];
    const struct matrix x = in[OPERAND_X], y = in[OPERAND_Y];
    struct matrix row = transposed(y.data ? y : x);

    switch (call->op) {
    case OP_AXPY:
        product(out[OPERAND_Y], alpha, x, identity(1), one, y);
        break;
    case OP_DOT:
    case OP_DOTU:
        product(out[OPERAND_RESULT], one, transposed(x), y, zero, y);
        break;
    case OP_ASUM:
    case OP_IAMAX:
        sum_magnitudes(call, x, out[OPERAND_RESULT]);
        break;
    case OP_GER:
    case OP_GERU:
    case OP_SYR:
    case OP_SPR:
    case OP_HER:
    case OP_HPR:
        row.shape.conj = a.shape.mirror == MIRROR_HERMITIAN;
        product(out[OPERAND_A], alpha, x, row, one, a);
        break;
    case OP_TRSV:
    case OP_TPSV:
        pose_system(call, a, x, out[OPERAND_X]);
        break;
    case OP_TRSM:
        pose_system(call, a, b, out[OPERAND_B]);
        break;
    case OP_TRMM:
        apply_triangle(call, out[OPERAND_B], alpha, a, b);
        break;
    case OP_IM2COL:
        match_pixels(call, a, out[OPERAND_B]);
        break;
    case OP_COL2IM:
        match_pixels(call, out[OPERAND_B], a);
        break;
    case OP_SYRK:
        product(out[OPERAND_C], alpha, a, transposed(a), beta, c);
        break;
    case OP_GEMM:
    case OP_SYMM:
        product(out[OPERAND_C], alpha, a, probe->pack_only ? identity(call->n) : b, beta, c);
        break;
    default: /* the other probes multiply a matrix by a vector */
        product(out[OPERAND_Y], alpha, a, x, beta, y);
    }
}

blasd_status reference_prepare(const struct probe *probe, struct reference *out, struct error *err)
{
    const struct call *call = &probe->call;
    struct matrix inputs[OPERAND_COUNT] = { 0 }, outputs[OPERAND_COUNT] = { 0 };
    unsigned seed = 1;

    *out = (struct reference){ 0 };
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        const size_t bytes = (size_t)probe_bytes(probe, i);

        if (!bytes)
            continue;
        out->images[i] = malloc(bytes);
        out->wanted[i] = malloc(bytes);
        if (!out->images[i] || !out->wanted[i])
            return error_from_errno(err, "making operands");
        inputs[i] = (struct matrix){ probe_view(probe, i).shape, call_operand_precision(call, i),
                                     memset(out->images[i], CANARY, bytes) };
        if (call_footprint(call, i).access & ACCESS_READ)
            fill(inputs[i], i == OPERAND_A && solves(call), &seed);
        outputs[i] = inputs[i];
        outputs[i].data = memcpy(out->wanted[i], out->images[i], bytes);
    }
    compute(probe, inputs, outputs);
    return BLASD_OK;
}

static blasd_status compare_operand(const struct probe *probe, enum operand operand,
                                    const struct reference *reference, struct error *err)
{
    const char *image = reference->images[operand], *wanted = reference->wanted[operand];
    const struct call *call = &probe->call;
    const enum precision precision = call_operand_precision(call, operand);
    const double epsilon = precision_is_double(precision) ? DBL_EPSILON : FLT_EPSILON;
    const double tolerance = solves(call) ? SOLVE_ROUNDINGS * epsilon : 0;
    const int64_t size = call_footprint(call, operand).element;
    const int64_t count = probe_bytes(probe, operand) / size;
    const char *name = param_names[P_A + operand];

    for (int64_t i = 0; i < count; i++) {
        const long long position = i - probe->offsets[operand] / size;
        struct scalar got, want;

        if (memcmp(image + i * size, wanted + i * size, (size_t)size) == 0)
            continue;
        if (routines[call->op].operands[operand].element == ELEMENT_INDEX)
            return FAIL(err, BLASD_DEVICE_ERROR, "wrong result: not the first largest element");
        got = scalar_load(precision, image, i);
        want = scalar_load(precision, wanted, i);
        if (isnan(want.re))
            return FAIL(err, BLASD_DEVICE_ERROR, "it wrote %s[%lld], which is outside the result",
                        name, position);
        if (!reference->max_l2_norm && !(hypot(got.re - want.re, got.im - want.im) <= tolerance))
            return FAIL(err, BLASD_DEVICE_ERROR, "wrong result: %s[%lld] is %.9g, not %.9g", name,
                        position, got.re != want.re ? got.re : got.im,
                        got.re != want.re ? want.re : want.im);
    }
    return BLASD_OK;
}

double reference_l2_norm(const struct probe *probe, const struct reference *reference)
{
    const enum operand output = call_output(&probe->call);
    const enum precision precision = call_operand_precision(&probe->call, output);
    const int64_t count = probe_bytes(probe, output) / precision_size(precision);
    double error = 0, result = 0;

    if (routines[probe->call.op].operands[output].element == ELEMENT_INDEX)
        return 0;
    for (int64_t i = 0; i < count; i++) {
        const struct scalar got = scalar_load(precision, reference->images[output], i);
        const struct scalar want = scalar_load(precision, reference->wanted[output], i);

        if (isnan(want.re))
            continue;
        error += pow(got.re - want.re, 2) + pow(got.im - want.im, 2);
        result += pow(want.re, 2) + pow(want.im, 2);
    }
    return sqrt(error / fmax(result, 1));
}

blasd_status reference_compare(const struct probe *probe, const struct reference *reference,
                               struct error *err)
{
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        if (reference->images[i] && compare_operand(probe, i, reference, err))
            return err->status;
    }
    if (reference->max_l2_norm && !(reference_l2_norm(probe, reference) <= reference->max_l2_norm))
        return FAIL(err, BLASD_DEVICE_ERROR, "wrong result: the error's L2 norm is %.3g, above %g",
                    reference_l2_norm(probe, reference), reference->max_l2_norm);
    return BLASD_OK;
}

void reference_release(struct reference *reference)
{
    for (enum operand i = 0; i < OPERAND_COUNT; i++) {
        free(reference->images[i]);
        free(reference->wanted[i]);
    }
    *reference = (struct reference){ 0 };
}
