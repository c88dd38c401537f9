#include "client/dropin/emulate.h"

#include "protocol/util/util.h"

typedef void fortran_gemm(const char *, const char *, const void *, const void *, const void *,
                          const void *, const void *, const void *, const void *, const void *,
                          const void *, void *, const void *, size_t, size_t);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define CBLAS_GEMM_WITH(integer, scalar, alpha, beta)                                              \
    ((void (*)(int, int, int, integer, integer, integer, scalar, const void *, integer,            \
               const void *, integer, scalar, void *, integer))binding->gemm)(                     \
        (int)call->layout, (int)call->transa, (int)call->transb, (integer)call->m,                 \
        (integer)call->n, (integer)call->k, (scalar)(alpha), a, (integer)call->lda, b,             \
        (integer)call->ldb, (scalar)(beta), c, (integer)call->ldc)
/* NOLINTEND(bugprone-macro-parentheses) */

#define CBLAS_GEMM(scalar, alpha, beta)                                                            \
    (binding->wide ? CBLAS_GEMM_WITH(int64_t, scalar, alpha, beta)                                 \
                   : CBLAS_GEMM_WITH(int, scalar, alpha, beta))

union any_scalar {
    float narrow[2];
    double wide[2];
};

void host_gemm(const struct binding *binding, const struct call *call, const void *a, const void *b,
               void *c)
{
    union any_scalar alpha, beta;

    scalar_store(call->precision, &alpha, 0, call->alpha);
    scalar_store(call->precision, &beta, 0, call->beta);
    if (!binding->host->cblas) {
        static const char letters[] = "NTC";
        const void *at[P_COUNT] = { 0 };
        int narrow[P_COUNT];

        for (const enum param *p = routines[OP_GEMM].params; *p; p++) {
            if (!param_is(*p, KINDS_INTEGER))
                continue;
            narrow[*p] = (int)call_integer(call, *p);
            at[*p] = binding->wide ? call_field(call, *p) : &narrow[*p];
        }
        ((fortran_gemm *)binding->gemm)(&letters[call->transa - BLASD_NO_TRANS],
                                        &letters[call->transb - BLASD_NO_TRANS], at[P_M], at[P_N],
                                        at[P_K], &alpha, a, at[P_LDA], b, at[P_LDB], &beta, c,
                                        at[P_LDC], 1, 1);
    } else if (precision_is_complex(call->precision)) {
        CBLAS_GEMM(const void *, &alpha, &beta);
    } else if (precision_is_double(call->precision)) {
        CBLAS_GEMM(double, call->alpha.re, call->beta.re);
    } else {
        CBLAS_GEMM(float, call->alpha.re, call->beta.re);
    }
}

static void *address_of(const struct call *call, void *const operands[MAX_OPERANDS], enum param p)
{
    return operands[routine_operand(&routines[call->op], p)];
}

static void *element_at(const struct call *call, void *const operands[MAX_OPERANDS], enum param p,
                        int64_t row, int64_t col)
{
    const int operand = routine_operand(&routines[call->op], p);

    return (char *)operands[operand] + call_element_offset(call, operand, row, col);
}

static void multiply_block(const struct binding *binding, const struct call *call,
                           void *const operands[MAX_OPERANDS], int64_t row, int64_t rows,
                           int64_t col, int64_t cols)
{
    struct call block = *call;

    block.m = rows;
    block.n = cols;
    host_gemm(binding, &block, element_at(call, operands, P_A, row, 0),
              element_at(call, operands, P_B, 0, col), element_at(call, operands, P_C, row, col));
}

/* Covers the triangle with its diagonal elements, then with squares of side 1, 2, 4 and so on. */
static void gemmt(const struct binding *binding, const struct call *call,
                  void *const operands[MAX_OPERANDS])
{
    for (int64_t i = 0; i < call->n; i++)
        multiply_block(binding, call, operands, i, 1, i, 1);
    for (int64_t size = 1; size < call->n; size *= 2)
        for (int64_t far = size; far < call->n; far += 2 * size) {
            const int64_t length = min64(size, call->n - far);

            if (call->uplo == BLASD_LOWER)
                multiply_block(binding, call, operands, far, length, far - size, size);
            else
                multiply_block(binding, call, operands, far - size, size, far, length);
        }
}

/* A zero factor leaves the element unread. */
static struct scalar scaled(enum precision p, struct scalar factor, const void *vector,
                            int64_t index)
{
    struct scalar v;

    if (scalar_is(factor, 0))
        return factor;
    v = scalar_load(p, vector, index);
    if (!precision_is_complex(p))
        return (struct scalar){ factor.re * v.re, 0 };
    return (struct scalar){ factor.re * v.re - factor.im * v.im,
                            factor.re * v.im + factor.im * v.re };
}

static void axpby(const struct call *call, const void *x, void *y)
{
    int64_t from = max64((1 - call->n) * call->incx, 0), to = max64((1 - call->n) * call->incy, 0);

    for (int64_t i = 0; i < call->n; i++, from += call->incx, to += call->incy) {
        const struct scalar u = scaled(call->precision, call->alpha, x, from);
        const struct scalar v = scaled(call->precision, call->beta, y, to);

        scalar_store(call->precision, y, to, (struct scalar){ u.re + v.re, u.im + v.im });
    }
}

void emulate(const struct binding *binding, const struct call *call,
             void *const operands[MAX_OPERANDS])
{
    if (call_is_noop(call))
        return;
    if (call->op == OP_GEMMT)
        gemmt(binding, call, operands);
    else
        axpby(call, address_of(call, operands, P_X), address_of(call, operands, P_Y));
}
