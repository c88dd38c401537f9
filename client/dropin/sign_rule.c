/* GCC's usual level leaves these loops scalar, and the rule must cost little beside the call. */
#ifndef __clang__
#pragma GCC optimize("O3")
#endif

#include "client/dropin/sign_rule.h"

#include <math.h>

#include "client/dropin/values.h"
#include "protocol/routines/sign_weight.h"
#include "protocol/routines/spectral.h"

/* Vectors are taken in groups, so that each weight is computed once for many. */
enum { GROUP = 128, LANES = 8 };

/* The columns of a matrix, or its rows. A complex element is two parts, and a real one is one. */
struct vectors {
    char *first;
    int64_t count, length;
    int64_t pitch; /* parts from one column to the next */
    int parts;
    bool are_rows, are_doubles;
};

/* In the functions below, `sums` and `factors` have a number for each vector, by parts. */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_LOOPS(real)                                                                         \
    static void sum_##real##_columns(struct vectors v, double *sums)                               \
    {                                                                                              \
        for (int64_t start = 0; start < v.length * v.parts; start += GROUP) {                      \
            const int run = (int)min64(GROUP, v.length * v.parts - start);                         \
            real weights[GROUP];                                                                   \
                                                                                                   \
            for (int i = 0; i < run; i++)                                                          \
                weights[i] = sign_weight((unsigned)(start + i) >> (v.parts - 1));                  \
            for (int64_t j = 0; j < v.count; j++) {                                                \
                const real *const x = (const real *)v.first + j * v.pitch + start;                 \
                double *const sum = sums + j * v.parts;                                            \
                real lanes[LANES] = { 0 };                                                         \
                int i = 0;                                                                         \
                                                                                                   \
                for (; i + LANES <= run; i += LANES)                                               \
                    for (int lane = 0; lane < LANES; lane++)                                       \
                        lanes[lane] += weights[i + lane] * x[i + lane];                            \
                for (; i < run; i++)                                                               \
                    sum[i & (v.parts - 1)] += weights[i] * x[i];                                   \
                sum[0] += lanes[0] + lanes[2] + lanes[4] + lanes[6];                               \
                sum[v.parts - 1] += lanes[1] + lanes[3] + lanes[5] + lanes[7];                     \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    static void sum_##real##_rows(struct vectors v, double *restrict sums)                         \
    {                                                                                              \
        for (int64_t j = 0; j < v.length; j++) {                                                   \
            const real *const x = (const real *)v.first + j * v.pitch;                             \
            const double weight = sign_weight((unsigned)j);                                        \
                                                                                                   \
            for (int64_t i = 0; i < v.count * v.parts; i++)                                        \
                sums[i] += weight * x[i];                                                          \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    /* Element i of x takes factor number i * step. */                                             \
    static inline void scale_##real##_run(real *restrict x, int64_t count, int parts,              \
                                          const double *factors, int step)                         \
    {                                                                                              \
        for (int64_t i = 0; parts == 1 && i < count; i++)                                          \
            x[i] *= (real)factors[i * step];                                                       \
        for (int64_t i = 0; parts == 2 && i < count; i++) {                                        \
            const real re = (real)factors[2 * i * step], im = (real)factors[2 * i * step + 1];     \
            const real x_re = x[2 * i], x_im = x[2 * i + 1];                                       \
                                                                                                   \
            x[2 * i] = x_re * re - x_im * im;                                                      \
            x[2 * i + 1] = x_im * re + x_re * im;                                                  \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    static void scale_##real##s(struct vectors v, const double *factors)                           \
    {                                                                                              \
        for (int64_t j = 0; v.are_rows && j < v.length; j++)                                       \
            scale_##real##_run((real *)v.first + j * v.pitch, v.count, v.parts, factors, 1);       \
        for (int64_t j = 0; !v.are_rows && j < v.count; j++)                                       \
            if (v.parts == 2 || factors[j] < 0)                                                    \
                scale_##real##_run((real *)v.first + j * v.pitch, v.length, v.parts,               \
                                   factors + j * v.parts, 0);                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
DEFINE_LOOPS(float)
DEFINE_LOOPS(double)

static void find_factors(struct vectors v, double factors[2 * GROUP])
{
    memset(factors, 0, (size_t)(v.count * v.parts) * sizeof *factors);
    if (v.are_rows)
        (v.are_doubles ? sum_double_rows : sum_float_rows)(v, factors);
    else
        (v.are_doubles ? sum_double_columns : sum_float_columns)(v, factors);
    for (double *sum = factors; sum < factors + v.count * v.parts; sum += v.parts) {
        const double size = v.parts == 2 ? hypot(sum[0], sum[1]) : fabs(sum[0]);
        const bool has_direction = size > 0 && isfinite(size);

        sum[0] = has_direction ? sum[0] / size : 1;
        if (v.parts == 2)
            sum[1] = has_direction ? -sum[1] / size : 0;
    }
}

static void scale(struct vectors v, const double factors[2 * GROUP])
{
    (v.are_doubles ? scale_doubles : scale_floats)(v, factors);
}

/* Those from number `start` on, but at most so many. */
static struct vectors some_of(struct vectors v, int64_t start, int64_t most)
{
    v.count = clamp64(v.count - start, 0, most);
    if (v.count > 0)
        v.first += start * (v.are_rows ? v.parts : v.pitch) * (v.are_doubles ? 8 : 4);
    return v;
}

/* Each partner takes the conjugate of its vector's factor, so that their product stays the same. */
static void apply_to(struct vectors all, struct vectors partners)
{
    for (int64_t start = 0; start < all.count; start += GROUP) {
        const struct vectors group = some_of(all, start, GROUP);
        const struct vectors others = some_of(partners, start, group.count);
        double factors[2 * GROUP];

        find_factors(group, factors);
        scale(group, factors);
        for (int64_t j = 0; group.parts == 2 && j < others.count; j++)
            factors[2 * j + 1] = -factors[2 * j + 1];
        scale(others, factors);
    }
}

static struct vectors columns_of(const struct call *call, void *const operands[MAX_OPERANDS],
                                 enum param matrix, int64_t count, int64_t length)
{
    const int operand = routine_operand(&routines[call->op], matrix);
    const int parts = precision_is_complex(call->precision) ? 2 : 1;

    return (struct vectors){ operands[operand],
                             count,
                             length,
                             call_stride(call, operand) * parts,
                             parts,
                             .are_doubles = precision_is_double(call->precision) };
}

static struct vectors singular_vectors(const struct call *call, void *const operands[MAX_OPERANDS],
                                       enum param matrix)
{
    const blasd_job job = matrix == P_U ? svd_left_job(call) : svd_right_job(call);
    const int64_t length = matrix == P_U ? call->m : call->n;
    struct vectors v = columns_of(call, operands, job == BLASD_OVERWRITE_VECTORS ? P_A : matrix,
                                  svd_vector_count(call, job, length), length);

    v.are_rows = matrix == P_VT;
    return v;
}

static void apply_to_svd(const struct call *call, void *const operands[MAX_OPERANDS])
{
    const struct vectors left = singular_vectors(call, operands, P_U);
    const struct vectors right = singular_vectors(call, operands, P_VT);

    apply_to(right, left);
    apply_to(some_of(left, right.count, left.count), (struct vectors){ 0 });
}

static struct vectors eigenvectors(const struct call *call, void *const operands[MAX_OPERANDS],
                                   bool wide)
{
    const int found = routine_operand(&routines[call->op], P_FOUND);

    return found == NO_OPERAND
               ? columns_of(call, operands, P_A, call->n, call->n)
               : columns_of(call, operands, P_Z, integer_at(operands[found], 0, wide), call->n);
}

void apply_sign_rule(const struct call *call, void *const operands[MAX_OPERANDS], bool wide)
{
    if (!spectral_has_vectors(call))
        return;
    if (is_svd(call->op))
        apply_to_svd(call, operands);
    else
        apply_to(eigenvectors(call, operands, wide), (struct vectors){ 0 });
}
