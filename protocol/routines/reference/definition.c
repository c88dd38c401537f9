#include "protocol/routines/reference/definition.h"

/* An element of an output, whose terms a definition adds to `sum`. */
struct element_sum {
    const struct host_call *h;
    const struct call *call;
    const struct matrix *old; /* the output before the call */
    int64_t i, j;
    struct sum sum;
};

struct host_call host_call_of(const struct call *call, void *const arrays[MAX_OPERANDS],
                              const int64_t offsets[MAX_OPERANDS])
{
    struct host_call h = { call };

    for (int i = 0; i < routine_operand_count(&routines[call->op]); i++)
        h.operands[i] = matrix_of(call, i, arrays[i] ? (char *)arrays[i] + offsets[i] : NULL);
    return h;
}

const struct matrix *host_operand(const struct host_call *h, enum param param)
{
    const int operand = routine_operand(&routines[h->call->op], param);

    return operand == NO_OPERAND ? NULL : &h->operands[operand];
}

double complex definition_alpha(const struct call *call)
{
    const struct routine *r = &routines[call->op];

    return routine_position(r, P_ALPHA) || r->flags & LISTED ? complex_of(call->alpha) : 1;
}

static double complex input_at(const struct element_sum *e, enum param operand)
{
    return matrix_at(host_operand(e->h, operand), e->i, e->j);
}

/* A factor of 0 leaves the old value unread. */
static void add_old(struct element_sum *e, double complex factor)
{
    if (factor != 0)
        sum_add(&e->sum, factor * matrix_at(e->old, e->i, e->j));
}

/* Vectors, element by element */

static void axpby(struct element_sum *e)
{
    sum_add(&e->sum, definition_alpha(e->call) * input_at(e, P_X));
    add_old(e, complex_of(e->call->beta));
}

static void axpy(struct element_sum *e)
{
    sum_add(&e->sum, definition_alpha(e->call) * input_at(e, P_X));
    add_old(e, 1);
}

static void had(struct element_sum *e)
{
    sum_add(&e->sum, definition_alpha(e->call) * input_at(e, P_X) * input_at(e, P_Y));
    add_old(e, complex_of(e->call->beta));
}

/* x = h11 x + h12 y, and y = h21 x + h22 y */
static void mix(struct element_sum *e, double h11, double h21, double h12, double h22)
{
    const bool is_x = e->old == host_operand(e->h, P_X);

    sum_add(&e->sum, (is_x ? h11 : h21) * input_at(e, P_X));
    sum_add(&e->sum, (is_x ? h12 : h22) * input_at(e, P_Y));
}

static void swap(struct element_sum *e)
{
    mix(e, 0, 1, 1, 0);
}

static void rot(struct element_sum *e)
{
    mix(e, e->call->cos.re, -e->call->sin.re, e->call->sin.re, e->call->cos.re);
}

static void rotm(struct element_sum *e)
{
    const double *h = e->call->rotation, flag = h[0];

    if (flag == 0)
        mix(e, 1, h[2], h[3], 1);
    else if (flag > 0)
        mix(e, h[1], -1, 1, h[4]);
    else
        mix(e, h[1], h[2], h[3], h[4]);
}

/* Reductions */

static void dot(struct element_sum *e)
{
    const struct matrix row = matrix_transposed(*host_operand(e->h, P_X), e->call->op == OP_DOTC);

    sum_add_product(&e->sum, 1, &row, host_operand(e->h, P_Y), 0, 0);
    sum_add(&e->sum, complex_of(e->call->alpha)); /* 0 but for sdsdot */
}

static void sum_of_x(struct element_sum *e)
{
    const struct matrix *x = host_operand(e->h, P_X);
    const enum op op = e->call->op;

    for (int64_t i = 0; i < matrix_rows(x); i++) {
        const double complex z = matrix_at(x, i, 0);

        sum_add(&e->sum, op == OP_NRM2 ? z * conj(z) : op == OP_ASUM ? magnitude_of(z) : z);
    }
}

double definition_search_key(const struct host_call *h, int64_t i)
{
    const double complex z = matrix_at(host_operand(h, P_X), i, 0);
    const enum op op = h->call->op;
    const double key = op == OP_IAMAX || op == OP_IAMIN ? magnitude_of(z) : creal(z);

    return op == OP_IAMIN || op == OP_IMIN ? -key : key;
}

int64_t definition_search(const struct host_call *h)
{
    double largest = -INFINITY;
    int64_t found = -1;

    for (int64_t i = 0; i < h->call->n; i++) {
        const double key = definition_search_key(h, i);

        if (key > largest) {
            largest = key;
            found = i;
        }
    }
    return found;
}

/* Products */

static void add_times_a(struct element_sum *e, double complex factor, const struct matrix *x)
{
    const struct matrix *a = host_operand(e->h, P_A);
    const bool right = e->call->side == BLASD_RIGHT;

    sum_add_product(&e->sum, factor, right ? x : a, right ? a : x, e->i, e->j);
}

struct sum definition_times_a(const struct host_call *h, const struct matrix *x, int64_t i,
                              int64_t j)
{
    struct element_sum e = { h, h->call, .i = i, .j = j };

    add_times_a(&e, 1, x);
    return e.sum;
}

/* alpha A x + beta y, or alpha A B + beta C. A triangular product has no beta. */
static void product(struct element_sum *e)
{
    const struct matrix *x = host_operand(e->h, P_X);

    add_times_a(e, definition_alpha(e->call), x ? x : host_operand(e->h, P_B));
    add_old(e, complex_of(e->call->beta));
}

/* alpha U V', where V may be NULL for U. A symmetric result also gets the transpose of U V'. */
static void add_outer_product(struct element_sum *e, const struct matrix *u, const struct matrix *v)
{
    const bool conjugate = e->old->form == FORM_HERMITIAN || e->call->op == OP_GERC;
    const struct matrix ut = matrix_transposed(*u, conjugate);
    const struct matrix vt = v ? matrix_transposed(*v, conjugate) : ut;
    const double complex alpha = definition_alpha(e->call);

    sum_add_product(&e->sum, alpha, u, &vt, e->i, e->j);
    if (v && e->old->form != FORM_GENERAL)
        sum_add_product(&e->sum, conjugate ? conj(alpha) : alpha, v, &ut, e->i, e->j);
}

static void rank_1_or_2(struct element_sum *e)
{
    add_outer_product(e, host_operand(e->h, P_X), host_operand(e->h, P_Y));
    add_old(e, 1);
}

static void rank_k(struct element_sum *e)
{
    add_outer_product(e, host_operand(e->h, P_A), host_operand(e->h, P_B));
    add_old(e, complex_of(e->call->beta));
}

static void omatcopy(struct element_sum *e)
{
    sum_add(&e->sum, definition_alpha(e->call) * input_at(e, P_A));
}

/* Images */

/* The pixel of its channel that element (i, j) of im2col's result holds; -1 in the padding. */
static int64_t pixel_of(const struct call *c, int64_t i, int64_t j)
{
    const int64_t taps = c->kernel_h * c->kernel_w, across = call_positions(c, P_WIDTH);
    const int64_t tap = c->mode == BLASD_CONVOLUTION ? taps - 1 - j % taps : j % taps;
    const int64_t y = i / across * c->stride_h + tap / c->kernel_w * c->dilation_h - c->pad_h;
    const int64_t x = i % across * c->stride_w + tap % c->kernel_w * c->dilation_w - c->pad_w;

    return y < 0 || y >= c->height || x < 0 || x >= c->width ? -1 : y * c->width + x;
}

static double complex column_element(const struct element_sum *e, int64_t i, int64_t j)
{
    const int64_t pixel = pixel_of(e->call, i, j);
    const int64_t channel = j / (e->call->kernel_h * e->call->kernel_w);

    return pixel < 0 ? 0 : matrix_at(host_operand(e->h, P_A), pixel, channel);
}

static void im2col(struct element_sum *e)
{
    sum_add(&e->sum, column_element(e, e->i, e->j));
}

/* For each tap, only one position of the kernel can put it on the pixel. */
static void col2im(struct element_sum *e)
{
    const struct call *c = e->call;
    const struct matrix *columns = host_operand(e->h, P_A);
    const int64_t taps = c->kernel_h * c->kernel_w, pixel = e->i, channel = e->j;

    for (int64_t tap = 0; tap < taps; tap++) {
        const int64_t y =
            (pixel / c->width + c->pad_h - tap / c->kernel_w * c->dilation_h) / c->stride_h;
        const int64_t x =
            (pixel % c->width + c->pad_w - tap % c->kernel_w * c->dilation_w) / c->stride_w;
        const int64_t i = y * call_positions(c, P_WIDTH) + x;
        const int64_t j = channel * taps + (c->mode == BLASD_CONVOLUTION ? taps - 1 - tap : tap);

        if (i >= 0 && i < matrix_rows(columns) && pixel_of(c, i, j) == pixel)
            sum_add(&e->sum, matrix_at(columns, i, j));
    }
    add_old(e, 1);
}

static void convgemm(struct element_sum *e)
{
    const struct matrix *kernels = host_operand(e->h, P_B);

    for (int64_t k = 0; k < matrix_rows(kernels); k++)
        sum_add(&e->sum, column_element(e, e->i, k) * matrix_at(kernels, k, e->j));
}

/* Where a routine takes no alpha it counts as 1, and where it takes no beta, as 0. */
/* clang-format off */
static void (*const definitions[OP_COUNT])(struct element_sum *) = {
    [OP_SWAP] = swap, [OP_ROT] = rot, [OP_ROTM] = rotm, [OP_HAD] = had,
    [OP_SCAL] = axpby, [OP_RSCAL] = axpby, [OP_COPY] = axpby, [OP_AXPBY] = axpby,
    [OP_AXPY] = axpy, [OP_AXPY_BATCHED] = axpy,
    [OP_DOT] = dot, [OP_DOTU] = dot, [OP_DOTC] = dot, [OP_SDSDOT] = dot, [OP_DSDOT] = dot,
    [OP_NRM2] = sum_of_x, [OP_ASUM] = sum_of_x, [OP_SUM] = sum_of_x,

    [OP_GEMV] = product, [OP_GBMV] = product,
    [OP_SYMV] = product, [OP_SBMV] = product, [OP_SPMV] = product,
    [OP_HEMV] = product, [OP_HBMV] = product, [OP_HPMV] = product,
    [OP_TRMV] = product, [OP_TBMV] = product, [OP_TPMV] = product,
    [OP_GER] = rank_1_or_2, [OP_GERU] = rank_1_or_2, [OP_GERC] = rank_1_or_2,
    [OP_SYR] = rank_1_or_2, [OP_SPR] = rank_1_or_2, [OP_HER] = rank_1_or_2,
    [OP_HPR] = rank_1_or_2, [OP_SYR2] = rank_1_or_2, [OP_SPR2] = rank_1_or_2,
    [OP_HER2] = rank_1_or_2, [OP_HPR2] = rank_1_or_2,
    [OP_OMATCOPY] = omatcopy, [OP_IM2COL] = im2col, [OP_COL2IM] = col2im,

    [OP_GEMM] = product, [OP_GEMMT] = product, [OP_SYMM] = product, [OP_HEMM] = product,
    [OP_TRMM] = product, [OP_GEMM_BATCHED] = product, [OP_GEMM_STRIDED_BATCHED] = product,
    [OP_SYRK] = rank_k, [OP_HERK] = rank_k, [OP_SYR2K] = rank_k, [OP_HER2K] = rank_k,
    [OP_CONVGEMM] = convgemm,
};
/* clang-format on */

bool definition_exists(enum op op)
{
    return definitions[op];
}

struct sum definition_element(const struct host_call *before, int output, int64_t i, int64_t j)
{
    struct element_sum e = { before, before->call, &before->operands[output], i, j };

    definitions[e.call->op](&e);
    return e.sum;
}
