#include "daemon/dispatch/handlers.h"

#include <math.h>

#include "daemon/blas/gemm.h"
#include "daemon/blas/image.h"
#include "daemon/blas/level1.h"
#include "daemon/blas/level2.h"
#include "daemon/blas/level3.h"
#include "daemon/blas/pack.h"
#include "daemon/blas/triangular.h"
#include "protocol/util/util.h"

static void handle_swap(struct plan *plan, const struct operands *p)
{
    swap(plan, p->x, p->y);
}

static void handle_scal(struct plan *plan, const struct operands *p)
{
    scal(plan, p->call->alpha, p->x);
}

static void handle_rscal(struct plan *plan, const struct operands *p)
{
    rscal(plan, p->call->alpha.re, p->x);
}

static void handle_copy(struct plan *plan, const struct operands *p)
{
    copy(plan, p->x, p->y);
}

static void handle_axpy(struct plan *plan, const struct operands *p)
{
    axpy(plan, p->call->alpha, p->x, p->y);
}

static void handle_axpby(struct plan *plan, const struct operands *p)
{
    axpby(plan, p->call->alpha, p->x, p->call->beta, p->y);
}

static void handle_had(struct plan *plan, const struct operands *p)
{
    had(plan, p->call->alpha, p->x, p->y, p->call->beta, p->z);
}

/* The vectors change places because the reference stores x last, which shows if they are one. */
static void handle_rot(struct plan *plan, const struct operands *p)
{
    const double c = p->call->cos.re, s = p->call->sin.re;

    rotate(plan, p->y, p->x, c, -s, s, c);
}

/* The flag says which entries of H are given; the others are 1 or -1. */
static void handle_rotm(struct plan *plan, const struct operands *p)
{
    const double *given = p->call->rotation, flag = given[0];
    const bool has_diagonal = flag != 0, has_off_diagonal = flag <= 0;

    rotate(plan, p->x, p->y, has_diagonal ? given[1] : 1, has_off_diagonal ? given[3] : 1,
           has_off_diagonal ? given[2] : -1, has_diagonal ? given[4] : 1);
}

static void handle_reduction(struct plan *plan, const struct operands *p)
{
    static const enum reduction reductions[OP_COUNT] = {
        [OP_DOT] = REDUCE_DOT,       [OP_DOTU] = REDUCE_DOT,    [OP_DOTC] = REDUCE_DOT,
        [OP_SDSDOT] = REDUCE_SDSDOT, [OP_DSDOT] = REDUCE_DSDOT, [OP_NRM2] = REDUCE_NRM2,
        [OP_ASUM] = REDUCE_ASUM,     [OP_SUM] = REDUCE_SUM,     [OP_IAMAX] = REDUCE_IAMAX,
        [OP_IAMIN] = REDUCE_IAMIN,   [OP_IMAX] = REDUCE_IMAX,   [OP_IMIN] = REDUCE_IMIN,
    };
    const struct call *call = p->call;
    const bool is_empty = routines[call->op].flags & FORWARD_ONLY && call->incx <= 0;
    const struct view x = view_block(p->x, 0, 0, is_empty ? 0 : p->x.shape.rows, 1);

    reduce(plan, reductions[call->op], call->op == OP_DOTC ? view_conjugated(x) : x,
           p->y.items ? p->y : x, call->alpha.re, p->result);
}

/*
 * For level 2 and the rank-k updates: whether the reference BLAS adds up multiples of A's columns,
 * rather than forming dot products. Only then does it leave an empty sum alone, and only then does
 * its trmv pass over the zeros of x.
 */
static bool reference_goes_by_columns(const struct call *call)
{
    return (call->trans > BLASD_NO_TRANS) != (call->layout == BLASD_COL_MAJOR);
}

/* The elements of y to which alpha times a sum is added. A band may end before the last row. */
static int64_t rows_reached(const struct operands *p)
{
    const struct shape *a = &p->a.shape;

    if (scalar_is(p->call->alpha, 0))
        return 0;
    return reference_goes_by_columns(p->call) ? min64(a->rows, a->cols + a->below) : a->rows;
}

static void handle_gemv(struct plan *plan, const struct operands *p)
{
    const struct scalar alpha = p->call->alpha, beta = p->call->beta;
    const int64_t rows = rows_reached(p), rest = p->y.shape.rows - rows;

    if (rows > 0 && p->a.shape.mirror != MIRROR_NONE)
        symv(plan, alpha, p->a, p->x, beta, p->y);
    else if (rows > 0)
        gemv(plan, alpha, view_block(p->a, 0, 0, rows, p->a.shape.cols), p->x, beta,
             view_block(p->y, 0, 0, rows, 1));
    if (rest > 0)
        scale_result(plan, beta, view_block(p->y, rows, 0, rest, 1));
}

static void handle_trmv(struct plan *plan, const struct operands *p)
{
    trmv(plan, p->a, p->x, reference_goes_by_columns(p->call));
}

static void handle_trsv(struct plan *plan, const struct operands *p)
{
    trsv(plan, p->a, p->x);
}

/* The kernels need contiguous columns, so a row-major update is transposed. */
static void handle_rank_update(struct plan *plan, const struct operands *p)
{
    const struct call *call = p->call;
    const enum mirror mirror = p->a.shape.mirror;
    const struct view y = p->y.items ? p->y : p->x;
    const struct view right =
        call->op == OP_GERC || mirror == MIRROR_HERMITIAN ? view_conjugated(y) : y;
    __typeof__(ger) *update = p->y.items && mirror != MIRROR_NONE ? syr2 : ger;

    if (call->layout == BLASD_ROW_MAJOR)
        update(plan, call->alpha, right, p->x, view_transposed(p->a));
    else
        update(plan, call->alpha, p->x, right, p->a);
}

static void handle_omatcopy(struct plan *plan, const struct operands *p)
{
    if (scalar_is(p->call->alpha, 0))
        clear(plan, p->b);
    else if (p->call->layout == BLASD_ROW_MAJOR)
        copy_scaled(plan, p->call->alpha, view_transposed(p->a), view_transposed(p->b));
    else
        copy_scaled(plan, p->call->alpha, p->a, p->b);
}

static struct geometry geometry_of(const struct call *c)
{
    return (struct geometry){
        .y = { c->height, c->kernel_h, c->pad_h, c->stride_h, c->dilation_h,
               call_positions(c, P_HEIGHT) },
        .x = { c->width, c->kernel_w, c->pad_w, c->stride_w, c->dilation_w,
               call_positions(c, P_WIDTH) },
        .channels = c->channels,
        .flipped = c->mode == BLASD_CONVOLUTION,
    };
}

static void handle_im2col(struct plan *plan, const struct operands *p)
{
    im2col(plan, geometry_of(p->call), p->a, p->b);
}

static void handle_col2im(struct plan *plan, const struct operands *p)
{
    col2im(plan, geometry_of(p->call), p->a, p->b);
}

static void handle_convgemm(struct plan *plan, const struct operands *p)
{
    convgemm(plan, geometry_of(p->call), p->a, p->b, p->c);
}

/* The reference multiplies even an empty dot product by alpha, which may make a NaN of it. */
static struct scalar effective_beta(const struct call *call, bool by_columns)
{
    if (call->k == 0 && !by_columns && !(isfinite(call->alpha.re) && isfinite(call->alpha.im)))
        return (struct scalar){ NAN, NAN };
    return call->beta;
}

static void handle_gemm(struct plan *plan, const struct operands *p)
{
    const struct call *call = p->call;
    const int64_t first = call->layout == BLASD_COL_MAJOR ? call->transa : call->transb;

    gemm(plan, call->alpha, p->a, p->b, effective_beta(call, first == BLASD_NO_TRANS), p->c);
}

static void handle_symm(struct plan *plan, const struct operands *p)
{
    const struct call *call = p->call;

    if (call->side == BLASD_LEFT)
        gemm(plan, call->alpha, p->a, p->b, call->beta, p->c);
    else
        gemm(plan, call->alpha, p->b, p->a, call->beta, p->c);
}

static void handle_syrk(struct plan *plan, const struct operands *p)
{
    const struct call *call = p->call;

    syrk(plan, call->alpha, p->a, effective_beta(call, reference_goes_by_columns(call)), p->c);
}

static void handle_syr2k(struct plan *plan, const struct operands *p)
{
    const struct call *call = p->call;

    syr2k(plan, call->alpha, p->a, p->b, effective_beta(call, reference_goes_by_columns(call)),
          p->c);
}

/* The view as it is in the equivalent problem with A on the left. */
static struct view from_left(const struct call *call, struct view v)
{
    return call->side == BLASD_LEFT ? v : view_transposed(v);
}

static void handle_trmm(struct plan *plan, const struct operands *p)
{
    trmm_packed(plan, p->call->alpha, from_left(p->call, p->a), from_left(p->call, p->b));
}

static void handle_trsm(struct plan *plan, const struct operands *p)
{
    trsm(plan, p->call->alpha, from_left(p->call, p->a), from_left(p->call, p->b));
}

/* clang-format off */
handler *const blas_handlers[OP_COUNT] = {
    [OP_SWAP] = handle_swap,
    [OP_SCAL] = handle_scal,
    [OP_RSCAL] = handle_rscal,
    [OP_COPY] = handle_copy,
    [OP_AXPY] = handle_axpy,
    [OP_AXPY_BATCHED] = handle_axpy,
    [OP_AXPBY] = handle_axpby,
    [OP_HAD] = handle_had,
    [OP_ROT] = handle_rot,
    [OP_ROTM] = handle_rotm,
    [OP_DOT] = handle_reduction,
    [OP_DOTU] = handle_reduction,
    [OP_DOTC] = handle_reduction,
    [OP_SDSDOT] = handle_reduction,
    [OP_DSDOT] = handle_reduction,
    [OP_NRM2] = handle_reduction,
    [OP_ASUM] = handle_reduction,
    [OP_SUM] = handle_reduction,
    [OP_IAMAX] = handle_reduction,
    [OP_IAMIN] = handle_reduction,
    [OP_IMAX] = handle_reduction,
    [OP_IMIN] = handle_reduction,

    [OP_GEMV] = handle_gemv,
    [OP_GBMV] = handle_gemv,
    [OP_SYMV] = handle_gemv,
    [OP_SBMV] = handle_gemv,
    [OP_SPMV] = handle_gemv,
    [OP_HEMV] = handle_gemv,
    [OP_HBMV] = handle_gemv,
    [OP_HPMV] = handle_gemv,
    [OP_TRMV] = handle_trmv,
    [OP_TBMV] = handle_trmv,
    [OP_TPMV] = handle_trmv,
    [OP_TRSV] = handle_trsv,
    [OP_TBSV] = handle_trsv,
    [OP_TPSV] = handle_trsv,
    [OP_GER] = handle_rank_update,
    [OP_GERU] = handle_rank_update,
    [OP_GERC] = handle_rank_update,
    [OP_SYR] = handle_rank_update,
    [OP_SPR] = handle_rank_update,
    [OP_SYR2] = handle_rank_update,
    [OP_SPR2] = handle_rank_update,
    [OP_HER] = handle_rank_update,
    [OP_HPR] = handle_rank_update,
    [OP_HER2] = handle_rank_update,
    [OP_HPR2] = handle_rank_update,
    [OP_OMATCOPY] = handle_omatcopy,
    [OP_IM2COL] = handle_im2col,
    [OP_COL2IM] = handle_col2im,

    [OP_GEMM] = handle_gemm,
    [OP_GEMMT] = handle_gemm,
    [OP_GEMM_BATCHED] = handle_gemm,
    [OP_GEMM_STRIDED_BATCHED] = handle_gemm,
    [OP_SYMM] = handle_symm,
    [OP_HEMM] = handle_symm,
    [OP_SYRK] = handle_syrk,
    [OP_HERK] = handle_syrk,
    [OP_SYR2K] = handle_syr2k,
    [OP_HER2K] = handle_syr2k,
    [OP_TRMM] = handle_trmm,
    [OP_TRSM] = handle_trsm,
    [OP_CONVGEMM] = handle_convgemm,
};
/* clang-format on */
