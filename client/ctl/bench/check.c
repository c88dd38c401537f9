#include "client/ctl/bench/check.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "client/ctl/bench/matrix.h"
#include "protocol/util.h"

/* How many elements the sample has, as far as that many terms allow. */
enum { FEWEST_SAMPLES = 4, MOST_SAMPLES = 1024, SAMPLED_TERMS = 1 << 20, SAMPLED_ITEMS = 4 };

/* An equation with all its terms on one side: they should add up to 0. */
struct balance {
    double complex sum;
    double magnitude;
    double
        rounding; /* an epsilon of the result, if it is stored less precisely than it is summed */
};

/* Of a stored matrix. */
struct position {
    int64_t row, col;
    double suspicion;
};

static double size_of(double complex z)
{
    return fabs(creal(z)) + fabs(cimag(z));
}

static double complex complex_of(struct scalar s)
{
    return __builtin_complex(s.re, s.im);
}

static void add(struct balance *b, double complex term)
{
    b->sum += term;
    b->magnitude += size_of(term);
}

static void add_product(struct balance *b, double complex factor, struct matrix left,
                        struct matrix right, int64_t i, int64_t j)
{
    for (int64_t k = 0, inner = matrix_columns(&left); k < inner; k++)
        add(b, factor * matrix_at(&left, i, k) * matrix_at(&right, k, j));
}

static double error_of(const struct balance *b, bool is_double)
{
    const double unit = is_double ? DBL_EPSILON : FLT_EPSILON;
    const double error = size_of(b->sum) / (unit * b->magnitude + b->rounding + DBL_MIN);

    return isnan(error) ? INFINITY : error;
}

static bool has(const struct problem *p, enum operand operand)
{
    return p->arrays[operand].access != ACCESS_NONE;
}

static struct matrix before(const struct problem *p, enum operand operand)
{
    return matrix_of(&p->call, operand, p->arrays[operand].data + p->arrays[operand].offset);
}

static struct matrix after(const struct problem *p, const struct outcome *o, enum operand operand)
{
    return matrix_of(&p->call, operand, o->arrays[operand] + p->arrays[operand].offset);
}

static double complex alpha_of(const struct call *call)
{
    return routine_position(&routines[call->op], P_ALPHA) ? complex_of(call->alpha) : 1;
}

/* The factor on the output's old value. */
static double complex beta_of(const struct call *call)
{
    return call->op == OP_AXPY || call->op == OP_COL2IM || call_output(call) == OPERAND_A
               ? 1
               : complex_of(call->beta);
}

/* The weight of the old x or y in the new x or y, for the routines that change both. */
static double mixture(const struct call *call, enum operand to, enum operand from)
{
    const double flag = call->rotation[0], sign = to == OPERAND_X ? 1 : -1;

    if (call->op == OP_SWAP)
        return to != from;
    if (call->op == OP_ROT)
        return to == from ? call->cos.re : sign * call->sin.re;
    if (to == from ? flag == 0 : flag > 0)
        return to == from ? 1 : sign;
    return call->rotation[1 + (to == OPERAND_Y) + 2 * (from == OPERAND_Y)];
}

static void add_level1(struct balance *b, const struct problem *p, enum operand output, int64_t i)
{
    const struct matrix x = before(p, OPERAND_X);

    if (routines[p->call.op].flags & COUPLED_OUTPUT) {
        const struct matrix y = before(p, OPERAND_Y);

        add(b, mixture(&p->call, output, OPERAND_X) * matrix_at(&x, i, 0));
        add(b, mixture(&p->call, output, OPERAND_Y) * matrix_at(&y, i, 0));
    } else if (output == OPERAND_Z) {
        const struct matrix y = before(p, OPERAND_Y);

        add(b, alpha_of(&p->call) * matrix_at(&x, i, 0) * matrix_at(&y, i, 0));
    } else {
        add(b, alpha_of(&p->call) * matrix_at(&x, i, 0));
    }
}

/* The rank updates: alpha U V', and its mirror image if the output has one and V is not U. */
static void add_outer(struct balance *b, const struct problem *p, enum operand output, int64_t i,
                      int64_t j)
{
    const enum form form = routines[p->call.op].operands[output].form;
    const enum operand first = output == OPERAND_A ? OPERAND_X : OPERAND_A;
    const bool two = has(p, first + 1), conjugate = form == FORM_HERMITIAN || p->call.op == OP_GERC;
    const struct matrix u = before(p, first), v = before(p, first + two);
    const double complex alpha = alpha_of(&p->call);

    add_product(b, alpha, u, matrix_transposed(v, conjugate), i, j);
    if (two && form != FORM_GENERAL)
        add_product(b, conjugate ? conj(alpha) : alpha, v, matrix_transposed(u, conjugate), i, j);
}

/* A times the other matrix, from the side that the call names. */
static void add_applied(struct balance *b, const struct problem *p, double complex factor,
                        struct matrix other, int64_t i, int64_t j)
{
    if (p->call.side == BLASD_RIGHT)
        add_product(b, factor, other, before(p, OPERAND_A), i, j);
    else
        add_product(b, factor, before(p, OPERAND_A), other, i, j);
}

/* The pixel of its channel that column j of the columns takes in row i; -1 in the padding. */
static int64_t pixel_of(const struct call *c, int64_t i, int64_t j)
{
    const int64_t taps = c->kernel_h * c->kernel_w, across = call_positions(c, P_WIDTH);
    const int64_t tap = c->mode == BLASD_CONVOLUTION ? taps - 1 - j % taps : j % taps;
    const int64_t y = i / across * c->stride_h + tap / c->kernel_w * c->dilation_h - c->pad_h;
    const int64_t x = i % across * c->stride_w + tap % c->kernel_w * c->dilation_w - c->pad_w;

    return y < 0 || y >= c->height || x < 0 || x >= c->width ? -1 : y * c->width + x;
}

static double complex unfolded(const struct problem *p, int64_t i, int64_t j)
{
    const struct matrix image = before(p, OPERAND_A);
    const int64_t pixel = pixel_of(&p->call, i, j);

    return pixel < 0 ? 0 : matrix_at(&image, pixel, j / (p->call.kernel_h * p->call.kernel_w));
}

/* For each tap, only one position of the kernel can put it on the pixel. */
static void add_folded(struct balance *b, const struct problem *p, int64_t pixel, int64_t channel)
{
    const struct call *c = &p->call;
    const struct matrix columns = before(p, OPERAND_A);
    const int64_t taps = c->kernel_h * c->kernel_w;

    for (int64_t tap = 0; tap < taps; tap++) {
        const int64_t y =
            (pixel / c->width + c->pad_h - tap / c->kernel_w * c->dilation_h) / c->stride_h;
        const int64_t x =
            (pixel % c->width + c->pad_w - tap % c->kernel_w * c->dilation_w) / c->stride_w;
        const int64_t i = y * call_positions(c, P_WIDTH) + x;
        const int64_t j = channel * taps + (c->mode == BLASD_CONVOLUTION ? taps - 1 - tap : tap);

        if (i >= 0 && i < columns.stored.rows && pixel_of(c, i, j) == pixel)
            add(b, matrix_at(&columns, i, j));
    }
}

static void add_image_terms(struct balance *b, const struct problem *p, int64_t i, int64_t j)
{
    const struct matrix kernels = before(p, OPERAND_B);

    if (p->call.op == OP_IM2COL)
        add(b, unfolded(p, i, j));
    else if (p->call.op == OP_COL2IM)
        add_folded(b, p, i, j);
    else
        for (int64_t k = 0; k < kernels.stored.rows; k++)
            add(b, unfolded(p, i, k) * matrix_at(&kernels, k, j));
}

static void add_copied(struct balance *b, const struct problem *p, int64_t i, int64_t j)
{
    const struct matrix a = before(p, OPERAND_A);

    add(b, alpha_of(&p->call) * matrix_at(&a, i, j));
}

static bool solves(enum op op)
{
    return op == OP_TRSV || op == OP_TBSV || op == OP_TPSV || op == OP_TRSM;
}

static double element_error(const struct problem *p, const struct outcome *o, enum operand output,
                            struct position at)
{
    const struct call *call = &p->call;
    const struct routine *r = &routines[call->op];
    const struct matrix old = before(p, output), new = after(p, o, output);
    const int64_t i = new.turned ? at.col : at.row, j = new.turned ? at.row : at.col;
    struct balance b = { 0 };

    if (solves(call->op)) {
        add(&b, -alpha_of(call) * matrix_at(&old, i, j));
        add_applied(&b, p, 1, new, i, j);
        return error_of(&b, precision_is_double(call->precision));
    }
    add(&b, -matrix_at(&new, i, j));
    add(&b, beta_of(call) * matrix_at(&old, i, j));
    if (call->precision == PREC_H)
        b.rounding = 0x1p-10 * fmax(size_of(matrix_at(&new, i, j)), 0x1p-14);
    if (call->mode)
        add_image_terms(&b, p, i, j);
    else if (call->op == OP_OMATCOPY)
        add_copied(&b, p, i, j);
    else if (r->level == 1)
        add_level1(&b, p, output, i);
    else if (output == OPERAND_A || new.form == FORM_SYMMETRIC || new.form == FORM_HERMITIAN)
        add_outer(&b, p, output, i, j);
    else
        add_applied(&b, p, alpha_of(call), before(p, r->level == 2 ? OPERAND_X : OPERAND_B), i, j);
    return error_of(&b, precision_is_double(call->precision));
}

/* What a search wants the largest of. */
static double key_of(enum op op, double complex z)
{
    const double key = op == OP_IAMAX || op == OP_IAMIN ? size_of(z) : creal(z);

    return op == OP_IAMIN || op == OP_IMIN ? -key : key;
}

/* Any element that is the largest to within rounding will do. */
static double index_error(const struct problem *p, const char *result)
{
    const struct matrix x = before(p, OPERAND_X);
    struct balance b = { 0 };
    double largest = -INFINITY;
    int64_t index;

    memcpy(&index, result, sizeof index);
    if (index < 0 || index >= p->call.n)
        return INFINITY;
    for (int64_t i = 0; i < p->call.n; i++)
        largest = fmax(largest, key_of(p->call.op, matrix_at(&x, i, 0)));
    add(&b, largest);
    add(&b, -key_of(p->call.op, matrix_at(&x, index, 0)));
    return error_of(&b, precision_is_double(p->call.precision));
}

static double sum_error(const struct problem *p, const char *result)
{
    const struct call *call = &p->call;
    const struct matrix x = before(p, OPERAND_X);
    const enum precision type = call_operand_precision(call, OPERAND_RESULT);
    const double complex value = complex_of(scalar_load(type, result, 0));
    struct balance b = { 0 };

    if (has(p, OPERAND_Y)) {
        add_product(&b, 1, matrix_transposed(x, call->op == OP_DOTC), before(p, OPERAND_Y), 0, 0);
        add(&b, complex_of(call->alpha));
        add(&b, -value);
        return error_of(&b, precision_is_double(type));
    }
    for (int64_t i = 0; i < call->n; i++) {
        const double complex z = matrix_at(&x, i, 0);

        add(&b, call->op == OP_NRM2 ? z * conj(z) : call->op == OP_SUM ? z : size_of(z));
    }
    add(&b, call->op == OP_NRM2 ? -value * size_of(value) : -value);
    if (call->op == OP_SUM)
        return error_of(&b, precision_is_double(type));
    /* Nothing cancels here, so the partial sums are large and their roundings add up. */
    return error_of(&b, precision_is_double(type)) / sqrt((double)call->n);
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
            if (isnan(size_of(gap)))
                return (struct position){ row, col, INFINITY };
            if (size_of(gap) > suspect.suspicion)
                suspect = (struct position){ row, col, size_of(gap) };
        }
    return suspect;
}

static void check_element(const struct problem *p, struct outcome outcomes[], int count,
                          enum operand output, struct position at)
{
    for (int i = 0; i < count; i++)
        outcomes[i].error = fmax(outcomes[i].error, element_error(p, &outcomes[i], output, at));
}

static struct position suspect_in(const struct problem *p, const struct outcome outcomes[], int i,
                                  enum operand output)
{
    const struct matrix m = after(p, &outcomes[i], output);

    return most_suspect(&m, i > 0 ? after(p, &outcomes[i - 1], output).data : NULL);
}

static void check_array(const struct problem *p, struct outcome outcomes[], int count,
                        enum operand output)
{
    const struct stored_matrix s = before(p, output).stored;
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
static void check_batch(const struct problem *p, struct outcome outcomes[], int count,
                        enum operand output)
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

            if (at.suspicion > suspect.suspicion) {
                suspect = at;
                worst = item;
            }
        }
        check_element(&worst, outcomes, count, output, suspect);
    }
}

void check_outcomes(const struct problem *problem, struct outcome outcomes[], int count)
{
    for (int i = 0; i < count; i++) {
        const char *result = outcomes[i].arrays[OPERAND_RESULT];

        outcomes[i].error = 0;
        if (has(problem, OPERAND_RESULT))
            outcomes[i].error =
                (routine_finds_index(&routines[problem->call.op]) ? index_error
                                                                  : sum_error)(problem, result);
    }
    for (enum operand i = 0; i < OPERAND_RESULT; i++)
        if (problem->arrays[i].access & ACCESS_WRITE)
            (problem->call.batch_count ? check_batch : check_array)(problem, outcomes, count, i);
}
