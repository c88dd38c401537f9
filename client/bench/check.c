#include "client/bench/check.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "protocol/routines/reference/lapack_residual.h"
#include "protocol/routines/reference/random.h"
#include "protocol/util/util.h"

/* The sample has as many elements as SAMPLED_TERMS terms pay for, within these limits. */
enum { FEWEST_SAMPLES = 4, MOST_SAMPLES = 1024, SAMPLED_TERMS = 1 << 20, SAMPLED_ITEMS = 4 };

/* A stored element of a result, and how much it differs from another library's. */
struct position {
    int64_t row, col;
    double difference;
};

static struct matrix after(const struct problem *p, const struct outcome *o, int operand)
{
    return problem_with_arrays(p, o->arrays).operands[operand];
}

/*
 * How far `got` is from the sum, in epsilons of the magnitudes of all the terms. A half is summed
 * in single precision, and may also be off by the rounding of the result.
 */
static double error_of(struct sum sum, double complex got, enum precision precision)
{
    const double unit = precision_epsilon(precision);
    const double rounding = precision == PREC_H ? 0x1p-10 * fmax(magnitude_of(got), 0x1p-14) : 0;
    double error;

    sum_add(&sum, -got);
    error = magnitude_of(sum.value) / (unit * sum.magnitude + rounding + DBL_MIN);
    return isnan(error) ? INFINITY : error;
}

/* A solve is judged by its residual. A routine that has no check fails. */
static double element_error(const struct problem *p, const struct outcome *o, int output,
                            struct position at)
{
    const struct host_call old = problem_inputs(p);
    const struct matrix new = after(p, o, output);
    const int64_t i = new.transposed ? at.col : at.row, j = new.transposed ? at.row : at.col;

    if (definition_exists(p->call.op))
        return error_of(definition_element(&old, output, i, j), matrix_at(&new, i, j),
                        new.precision);
    if (routines[p->call.op].steps == DIM_ONE)
        return INFINITY;
    return error_of(definition_times_a(&old, &new, i, j),
                    definition_alpha(&p->call) * matrix_at(&old.operands[output], i, j),
                    new.precision);
}

/* Any element that is the largest to within rounding will do. */
static double index_error(const struct problem *p, const struct outcome *o, int output)
{
    const struct host_call old = problem_inputs(p);
    struct sum largest = { 0 };
    int64_t index;

    memcpy(&index, o->arrays[output], sizeof index);
    if (index < 0 || index >= p->call.n)
        return INFINITY;
    sum_add(&largest, definition_search_key(&old, definition_search(&old)));
    return error_of(largest, definition_search_key(&old, index),
                    precision_widened(p->call.precision));
}

static double sum_error(const struct problem *p, const struct outcome *o, int output)
{
    const struct host_call old = problem_inputs(p);
    const struct matrix new = after(p, o, output);
    const double complex value = matrix_at(&new, 0, 0);
    const enum op op = p->call.op;
    const double error =
        error_of(definition_element(&old, output, 0, 0),
                 op == OP_NRM2 ? value * magnitude_of(value) : value, new.precision);

    /* Nothing cancels in a norm, so the partial sums are large and their roundings add up. */
    return op == OP_NRM2 || op == OP_ASUM ? error / sqrt((double)p->call.n) : error;
}

/* Where two results differ most. With no other, the largest element: it may be unwritten. */
static struct position most_suspect(const struct matrix *m, const void *other)
{
    struct position suspect = { 0 };

    for (int64_t col = 0; col < m->stored.cols; col++)
        for (int64_t row = 0; row < m->stored.rows; row++) {
            const int64_t at = matrix_index(m, row, col);
            double complex gap;

            if (at < 0)
                continue;
            gap = complex_of(scalar_load(m->precision, m->data, at));
            if (other)
                gap -= complex_of(scalar_load(m->precision, other, at));
            if (isnan(magnitude_of(gap)))
                return (struct position){ row, col, INFINITY };
            if (magnitude_of(gap) > suspect.difference)
                suspect = (struct position){ row, col, magnitude_of(gap) };
        }
    return suspect;
}

static void check_element(const struct problem *p, struct outcome outcomes[], int count, int output,
                          struct position at)
{
    for (int i = 0; i < count; i++)
        outcomes[i].error = fmax(outcomes[i].error, element_error(p, &outcomes[i], output, at));
}

static struct position suspect_in(const struct problem *p, const struct outcome outcomes[], int i,
                                  int output)
{
    const struct matrix m = after(p, &outcomes[i], output);

    return most_suspect(&m, i > 0 ? after(p, &outcomes[i - 1], output).data : NULL);
}

static void check_array(const struct problem *p, struct outcome outcomes[], int count, int output)
{
    const struct stored_matrix s = problem_inputs(p).operands[output].stored;
    const double terms = call_flops(&p->call) / ((double)s.rows * (double)s.cols);
    const int64_t samples =
        clamp64((int64_t)(SAMPLED_TERMS / (terms + 1)), FEWEST_SAMPLES, MOST_SAMPLES);
    uint64_t random = 0;

    for (int64_t i = 0; i < samples; i++) {
        struct position at = { 0 };

        at.row = (int64_t)(next_random(&random) % (uint64_t)s.rows);
        at.col = (int64_t)(next_random(&random) % (uint64_t)s.cols);
        if (at.row - at.col > s.below || at.col - at.row > s.above)
            at = (struct position){ .row = at.col, .col = at.row };
        check_element(p, outcomes, count, output, at);
    }
    for (int i = 0; i < count; i++)
        check_element(p, outcomes, count, output, suspect_in(p, outcomes, i, output));
}

/* Samples some items, from the first to the last, and looks for suspects in all. */
static void check_batch(const struct problem *p, struct outcome outcomes[], int count, int output)
{
    for (int64_t i = 0; i < SAMPLED_ITEMS; i++) {
        const struct problem item =
            problem_item(p, i * (p->call.batch_count - 1) / (SAMPLED_ITEMS - 1));

        check_array(&item, outcomes, count, output);
    }
    for (int i = 0; i < count; i++) {
        struct problem worst = problem_item(p, 0);
        struct position suspect = { 0 };

        for (int64_t t = 0; t < p->call.batch_count; t++) {
            const struct problem item = problem_item(p, t);
            const struct position at = suspect_in(&item, outcomes, i, output);

            if (at.difference > suspect.difference) {
                suspect = at;
                worst = item;
            }
        }
        check_element(&worst, outcomes, count, output, suspect);
    }
}

static void check_result(const struct problem *p, struct outcome outcomes[], int count, int output)
{
    for (int i = 0; i < count; i++)
        outcomes[i].error = routine_finds_index(&routines[p->call.op])
                                ? index_error(p, &outcomes[i], output)
                                : sum_error(p, &outcomes[i], output);
}

static struct host_call results_of(const struct problem *p, const struct outcome *o)
{
    struct host_call results = problem_with_arrays(p, o->arrays);

    if (o->library->gives_v && is_svd(p->call.op)) {
        struct matrix *vt = &results.operands[problem_operand(p, P_VT)];
        struct matrix v = matrix_corner(*vt, p->call.n, matrix_rows(vt));

        v.stride = p->call.n;
        *vt = matrix_transposed(v, true);
    }
    return results;
}

static void record_residual(struct outcome *o, struct residual residual)
{
    if (residual.error > o->error) {
        o->error = residual.error;
        o->fault = residual.fault;
    }
}

/* If two results pass their own checks and yet differ, either may be wrong, so both are blamed. */
static void compare_values(const struct problem *p, struct outcome *one, struct outcome *other)
{
    const struct host_call first = results_of(p, one), second = results_of(p, other);
    const struct residual residual = lapack_disagreement(&first, &second);

    if (residual.error > ERROR_LIMIT) {
        record_residual(one, residual);
        record_residual(other, residual);
    }
}

static void check_residuals(const struct problem *p, struct outcome outcomes[], int count)
{
    const struct host_call old = problem_inputs(p);

    for (int i = 0; i < count; i++) {
        const struct host_call new = results_of(p, &outcomes[i]);
        const bool mrrr = p->call.op == OP_SYEVR && outcomes[i].library->uses_mrrr;

        record_residual(&outcomes[i], mrrr ? lapack_residual_of_mrrr(&old, &new)
                                           : lapack_residual(&old, &new, 0));
    }
    for (int i = 1; i < count && is_spectral(p->call.op); i++)
        if (outcomes[0].error <= ERROR_LIMIT && outcomes[i].error <= ERROR_LIMIT)
            compare_values(p, &outcomes[0], &outcomes[i]);
}

void check_outcomes(const struct problem *problem, struct outcome outcomes[], int count)
{
    for (int i = 0; i < count; i++)
        outcomes[i].error = 0;
    if (is_lapack(problem->call.op)) {
        check_residuals(problem, outcomes, count);
        return;
    }
    for (int i = 0; i < MAX_OPERANDS; i++) {
        if (!(problem->arrays[i].access & ACCESS_WRITE))
            continue;
        if (i == problem_operand(problem, P_RESULT))
            check_result(problem, outcomes, count, i);
        else if (problem->call.batch_count)
            check_batch(problem, outcomes, count, i);
        else
            check_array(problem, outcomes, count, i);
    }
}
